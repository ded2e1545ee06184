"""The OpenAPI document, made from the endpoints' request and response models."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct
from pydantic import BaseModel, TypeAdapter
from starlette.responses import Response

from engine.config import NAME_PATTERN
from engine.messages import Receipt
from router.access import Access
from router.endpoints import Endpoint

Json = dict[str, Any]

_PATH_VALUE = re.compile(r"\{(\w+)(?::(\w+))?\}")


class ErrorDetail(Struct):
    code: str
    message: str


class Error(Struct):
    error: ErrorDetail
    receipt: Receipt | None = None


@cache
def document(endpoints: tuple[Endpoint, ...]) -> Json:
    schemas: Json = {}
    paths: dict[str, Json] = {}
    for endpoint in endpoints:
        path = _PATH_VALUE.sub(r"{\1}", endpoint.path)
        paths.setdefault(path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stellwerk", "version": version("stellwerk")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"accountToken": bearer, "agentKey": bearer}},
    }


def _operation(endpoint: Endpoint, schemas: Json) -> Json:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    result = endpoint.documents or endpoint.types["return"]
    operation: Json = {
        "operationId": endpoint.handler.__name__,
        "tags": [endpoint.handler.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": description,
        "parameters": _parameters(endpoint),
        "responses": {
            "2XX": {
                "description": "Success",
                **({} if result is Response else _json(_result(result, schemas))),
            },
            "default": {"description": "An error", **_json(_result(Error, schemas))},
        },
    }
    if endpoint.access is not Access.PUBLIC:
        operation["security"] = [{"agentKey" if endpoint.access is Access.KEY else "accountToken": []}]
    if (body := endpoint.takes or endpoint.types.get("body")) is bytes:
        operation["requestBody"] = {"content": {"application/octet-stream": {}}}
    elif body:
        operation["requestBody"] = _json(_request(body, schemas))
    return operation


def _parameters(endpoint: Endpoint) -> list[Json]:
    parameters = []
    for name, kind in _PATH_VALUE.findall(endpoint.path):
        schema = {"type": "integer" if kind == "int" else "string"} | (
            {"pattern": NAME_PATTERN} if name == "name" else {}
        )
        parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
    if query := endpoint.types.get("query"):
        fields = query.model_json_schema()
        for name, schema in fields["properties"].items():
            required = name in fields.get("required", ())
            parameters.append({"name": name, "in": "query", "required": required, "schema": schema})
    return parameters


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _request(shape: Any, schemas: Json) -> Json:
    """Requests are pydantic models and results msgspec structs. The prefix keeps their names apart."""
    schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/In{model}")
    schemas |= {f"In{name}": inner for name, inner in schema.pop("$defs", {}).items()}
    return schema


def _result(shape: Any, schemas: Json) -> Json:
    def model_schema(kind: type) -> Json:
        return _request(kind, schemas) if issubclass(kind, BaseModel) else {}

    [schema], found = msgspec.json.schema_components(
        [shape or dict], schema_hook=model_schema, ref_template="#/components/schemas/{name}"
    )
    schemas |= found
    return schema
