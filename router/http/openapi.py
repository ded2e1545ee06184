"""The OpenAPI document, made from the endpoints' request and response models."""

import inspect
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct
from pydantic import TypeAdapter
from starlette.responses import Response

from engine.base.config import NAME_PATTERN
from engine.messages import Receipt
from router.accounts.members import Access
from router.http.endpoints import Endpoint
from router.http.replies import Accepted, Answered

Json = dict[str, Any]

_PLACE = "#/components/schemas/"
_PATH_VALUE = re.compile(r"\{(\w+)(?::(\w+))?\}")


class ErrorDetail(Struct):
    code: str
    message: str


class Error(Struct):
    error: ErrorDetail
    receipt: Receipt | None = None


class _Schemas:
    """All shapes are described in one pass, in which each library tells classes of the same name apart.

    Requests are pydantic models and results msgspec structs. The prefix "In" keeps those two apart.
    """

    def __init__(self, requests: Iterable[Any], results: Iterable[Any]) -> None:
        requests, results = list(requests), list(results)

        def note_model(kind: type) -> Json:
            requests.append(kind)
            return {"type": "object"}

        msgspec.json.schema_components(results, schema_hook=note_model)
        taken, models = TypeAdapter.json_schemas(
            [(shape, "validation", TypeAdapter(shape)) for shape in dict.fromkeys(requests)],
            ref_template=_PLACE + "In{model}",
        )
        self.requests: dict[Any, Json] = {shape: schema for (shape, _), schema in taken.items()}
        given, structs = msgspec.json.schema_components(
            results, schema_hook=lambda kind: self.requests[kind], ref_template=_PLACE + "{name}"
        )
        self.results: dict[Any, Json] = dict(zip(results, given, strict=True))
        self.components: Json = {f"In{name}": schema for name, schema in models.get("$defs", {}).items()} | structs

    def fields(self, model: Any) -> Json:
        schema: Json = self.components.get(self.requests[model].get("$ref", "").removeprefix(_PLACE), {})
        return schema


@cache
def document(endpoints: tuple[Endpoint, ...]) -> Json:
    requests = (shape for endpoint in endpoints for shape in (_body(endpoint), endpoint.types.get("query")))
    results = (shape for shape in (Error, Accepted, *map(_result, endpoints)) if shape is not Response)
    schemas = _Schemas((shape for shape in requests if shape not in (None, bytes)), results)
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


def _operation(endpoint: Endpoint, schemas: _Schemas) -> Json:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    tag = endpoint.handler.__module__.rpartition(".")[2]
    operation: Json = {
        "operationId": f"{tag}_{endpoint.handler.__name__}",
        "tags": [tag],
        "summary": summary,
        "description": description,
        "parameters": _parameters(endpoint, schemas),
        "responses": _responses(_result(endpoint), schemas),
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


def _responses(result: Any, schemas: _Schemas) -> Json:
    error = {"default": {"description": "An error", "content": _json(schemas.results[Error])}}
    if result is Response:
        return {"2XX": {"description": "Success"}, **error}
    content = _json(schemas.results[result])
    if result is not Answered:
        return {"2XX": {"description": "Success", "content": content}, **error}
    return {
        "200": {"description": "The reply, or its events", "content": {**content, "text/event-stream": {}}},
        "202": {"description": "Stored, with `async`", "content": _json(schemas.results[Accepted])},
        **error,
    }


def _parameters(endpoint: Endpoint, schemas: _Schemas) -> list[Json]:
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
