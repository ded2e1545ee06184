"""The OpenAPI document, made from the endpoints' request and response models."""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from msgspec import Struct
from starlette.responses import Response

from engine.base.config import NAME_PATTERN
from engine.messages import Receipt
from router.accounts.members import Access
from router.http.endpoints import Endpoint
from router.http.replies import Accepted, Answered, ErrorDetail
from router.http.schemas import Json, Schemas

_PATH_VALUE = re.compile(r"\{(\w+)(?::(\w+))?\}")


class Error(Struct, omit_defaults=True):
    error: ErrorDetail
    receipt: Receipt | None = None


@cache
def document(endpoints: tuple[Endpoint, ...]) -> Json:
    requests = (shape for endpoint in endpoints for shape in (_body(endpoint), endpoint.types.get("query")))
    events = (shape for endpoint in endpoints for shape in (endpoint.events or {}).values())
    results = (shape for shape in (Error, Accepted, *map(_result, endpoints), *events) if shape is not Response)
    schemas = Schemas((shape for shape in requests if shape not in (None, bytes)), results)
    paths: dict[str, Json] = {}
    for endpoint in endpoints:
        path = _PATH_VALUE.sub(r"{\1}", endpoint.path)
        paths.setdefault(path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stellwerk", "version": version("stellwerk")},
        "paths": paths,
        "components": {"schemas": schemas.components, "securitySchemes": {"accountToken": bearer, "agentKey": bearer}},
    }


def _body(endpoint: Endpoint) -> Any:
    return endpoint.takes or endpoint.types.get("body")


def _result(endpoint: Endpoint) -> Any:
    return endpoint.documents or endpoint.types["return"] or dict


def _operation(endpoint: Endpoint, schemas: Schemas) -> Json:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    tag = endpoint.handler.__module__.rpartition(".")[2]
    operation: Json = {
        "operationId": f"{tag}_{endpoint.handler.__name__}",
        "tags": [tag],
        "summary": summary,
        "description": description,
        "parameters": _parameters(endpoint, schemas),
        "responses": _responses(endpoint, schemas),
    }
    if endpoint.access is not Access.PUBLIC:
        operation["security"] = [{"agentKey" if endpoint.access is Access.KEY else "accountToken": []}]
    if (body := _body(endpoint)) is bytes:
        operation["requestBody"] = {"content": {"application/octet-stream": {}}}
    elif body:
        operation["requestBody"] = {
            "required": "required" in schemas.fields(body),
            "content": _json(schemas.requests[body]),
        }
    return operation


def _responses(endpoint: Endpoint, schemas: Schemas) -> Json:
    error = {"default": {"description": "An error", "content": _json(schemas.results[Error])}}
    if endpoint.events:
        stream = {"text/event-stream": {"schema": _event(endpoint.events, schemas)}}
        return {"2XX": {"description": "Events, each as the schema says", "content": stream}, **error}
    if (result := _result(endpoint)) is Response:
        return {"2XX": {"description": "Success"}, **error}
    content = _json(schemas.results[result])
    if result is not Answered:
        return {"2XX": {"description": "Success", "content": content}, **error}
    return {
        "200": {"description": "The reply, or its events", "content": {**content, "text/event-stream": {}}},
        "202": {"description": "Stored, with `async`", "content": _json(schemas.results[Accepted])},
        **error,
    }


def _event(shapes: Mapping[str, Any], schemas: Schemas) -> Json:
    kinds = ({"event": {"const": name}, "data": schemas.results[shape]} for name, shape in shapes.items())
    return {"oneOf": [{"type": "object", "properties": kind, "required": list(kind)} for kind in kinds]}


def _parameters(endpoint: Endpoint, schemas: Schemas) -> list[Json]:
    parameters = []
    for name, kind in _PATH_VALUE.findall(endpoint.path):
        schema = {"type": "integer" if kind == "int" else "string"}
        if name == "name":
            schema["pattern"] = NAME_PATTERN
        parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
    if query := endpoint.types.get("query"):
        fields = schemas.fields(query)
        for name, schema in fields["properties"].items():
            required = name in fields.get("required", ())
            parameters.append({"name": name, "in": "query", "required": required, "schema": schema})
    return parameters


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
