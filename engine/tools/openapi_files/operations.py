"""One operation of an OpenAPI file as an HTTP tool."""

import re
from collections.abc import Container, Iterator
from typing import Any

from engine.tools.http_apis import HttpTool, can_be_argument
from engine.tools.openapi_files.schemas import Document, Unusable, prose

_FORM = "application/x-www-form-urlencoded"
_PLACES = {"path": "path", "query": "query", "header": "header", "formData": "field"}
_SEPARATORS = {"form": ",", "csv": ",", "spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|"}

_Found = Iterator[tuple[str, dict[str, Any]]]
"""Arguments, each with its name in the request."""


def free_name(wanted: str, taken: Container[str]) -> str:
    """A name that every model provider accepts."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted).strip("_-")[:60] or "unnamed"
    name, number = stem, 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    return name


def tool_name(method: str, path: str, operation: dict[str, Any], taken: Container[str]) -> str:
    given = str(operation.get("operationId") or "")
    return free_name(given if re.search("[A-Za-z]", given) else f"{method.lower()} {path}", taken)


def to_tool(document: Document, method: str, path: str, item: dict[str, Any], operation: dict[str, Any]) -> HttpTool:
    servers = operation.get("servers") or item.get("servers")
    if servers and servers[0] not in document.root.get("servers", ()):
        raise Unusable("it is on another server")
    listed = map(document.resolve, [*(item.get("parameters") or ()), *(operation.get("parameters") or ())])
    parameters = {(parameter["in"], str(parameter["name"])): parameter for parameter in listed}
    found = [argument for parameter in parameters.values() for argument in _of_parameter(document, parameter)]
    encoding, body = _body(document, operation, list(parameters.values()))
    if body and method != "GET":
        found += _of_body(document, body, encoding)

    arguments: dict[str, Any] = {}
    for sent_as, argument in sorted(found, key=lambda pair: pair[1]["place"] != "path"):
        name = free_name(sent_as, arguments)
        arguments[name] = argument | ({} if name == sent_as else {"sent_as": sent_as})
    texts = dict.fromkeys(prose(operation.get(key), 1000) for key in ("summary", "description"))
    description = "\n".join(text for text in texts if text)
    tool = {"method": method, "path": path, "description": description, "arguments": arguments, "encoding": encoding}
    return HttpTool.parse(tool)


def _of_parameter(document: Document, parameter: dict[str, Any]) -> _Found:
    name, place = str(parameter["name"]), _PLACES.get(parameter["in"])
    if not place and parameter["in"] not in ("body", "cookie"):
        raise Unusable(f"the parameter {name!r} is in {parameter['in']!r}, which is no place of a request")
    if not place or (place == "header" and (name.lower() == "accept" or not can_be_argument(name))):
        return  # Cookies and such headers are among the API's credentials.
    is_swagger = "swagger" in document.root
    as_json = next((media.get("schema") for media in (parameter.get("content") or {}).values()), None)
    node = parameter if is_swagger else as_json or parameter.get("schema") or {"type": "string"}
    schema, required = document.flat(node), parameter.get("required") is True
    style = parameter.get("collectionFormat", "csv") if is_swagger else parameter.get("style", "form")
    exploded = not is_swagger and parameter.get("explode", style in ("form", "deepObject"))
    if place == "query" and exploded and schema["properties"] and not as_json:
        for key, inner in document.fields(schema).items():
            argument = _argument(document, place, inner, required and key in schema["required"])
            yield f"{name}[{key}]" if style == "deepObject" else key, argument
    elif schema.get("type") != "file":
        argument = _argument(document, place, node, required, parameter.get("description"))
        is_joined = schema.get("type") == "array" and not exploded
        yield name, argument | {"separator": _SEPARATORS.get(style) if is_joined else None}
    elif required:
        raise Unusable("it takes a file")


def _body(document: Document, operation: dict[str, Any], parameters: list[dict[str, Any]]) -> tuple[str, Any]:
    """The encoding, and the body's `schema` and `required` if there is one."""
    if "swagger" in document.root:
        types = operation.get("consumes") or document.root.get("consumes")
        if any(parameter["in"] == "formData" for parameter in parameters):
            if types and _FORM not in types and "multipart/form-data" in types:
                raise Unusable("its body is multipart/form-data, and only JSON and forms can be sent")
            return "form", None
        body = next((parameter for parameter in parameters if parameter["in"] == "body"), {})
        content = dict.fromkeys(types or ["application/json"], body) if body else {}
    else:
        body = document.resolve(operation.get("requestBody") or {})
        content = body.get("content") or {}
    for encoding, pattern in (("json", r"application/json|\*/\*|.*\+json"), ("form", _FORM)):
        for media_type, media in content.items():
            if re.match(pattern, media_type):
                return encoding, {"schema": (media or {}).get("schema"), "required": body.get("required") is True}
    if content:
        raise Unusable(f"its body is {next(iter(content))}, and only JSON and forms can be sent")
    return "json", None


def _of_body(document: Document, body: dict[str, Any], encoding: str) -> _Found:
    """Each field is an argument of its own where that is possible, so that it can be pinned."""
    schema = document.flat(body["schema"])
    if schema["properties"] and not (schema.get("oneOf") or schema.get("anyOf")):
        for name, node in document.fields(schema).items():
            yield name, _argument(document, "field", node, name in schema["required"])
    elif encoding == "json":
        yield "body", _argument(document, "body", body["schema"], body["required"])


def _argument(document: Document, place: str, node: Any, required: bool, description: Any = None) -> dict[str, Any]:
    accepts = document.plain(node)
    own_description = accepts.pop("description", "")
    description = prose(description, 500) or own_description
    return {"place": place, "description": description, "required": required, "accepts": accepts}
