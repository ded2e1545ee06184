"""One operation of an OpenAPI file as an HTTP tool."""

import re
from collections.abc import Container
from typing import Any

from engine.tools.http_tools import HttpTool
from engine.tools.openapi_files.arguments import of_parameter
from engine.tools.openapi_files.bodies import body_of
from engine.tools.openapi_files.schemas import Document, Unusable, prose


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


def to_tool(
    document: Document, method: str, path: str, item: dict[str, Any], operation: dict[str, Any]
) -> tuple[HttpTool, list[str]]:
    """The tool, and why each of the optional parameters and fields that it lacks cannot be sent."""
    servers = operation.get("servers") or item.get("servers")
    if servers and servers[0] not in document.root.get("servers", ()):
        raise Unusable("it is on another server")
    listed = map(document.resolve, [*(item.get("parameters") or ()), *(operation.get("parameters") or ())])
    parameters = list({_identity(parameter): parameter for parameter in listed}.values())
    body = body_of(document, operation, parameters)
    if method == "GET":
        body = body.for_get()
    found = [each for parameter in parameters for each in of_parameter(document, parameter)] + body.arguments
    if needed := next((each for each in found if each.fault and each.is_required), None):
        raise Unusable(needed.fault)

    arguments: dict[str, Any] = {}
    for each in sorted((each for each in found if not each.fault), key=lambda each: each.argument["place"] != "path"):
        name = free_name(each.sent_as, arguments)
        arguments[name] = each.argument | ({} if name == each.sent_as else {"sent_as": each.sent_as})
    texts = dict.fromkeys(prose(operation.get(key), 1000) for key in ("summary", "description"))
    path = path.partition("#")[0]  # Files add a fragment to list several operations under one path.
    tool: dict[str, Any] = {"method": method, "path": path, "description": "\n".join(filter(None, texts))}
    tool |= {"arguments": arguments, "encoding": body.encoding, "media_type": body.media_type}
    return HttpTool.parse(tool), [each.fault for each in found if each.fault]


def _identity(parameter: dict[str, Any]) -> tuple[str, str]:
    """An operation's parameter replaces its path's of the same place and name."""
    place, name = parameter["in"], str(parameter["name"])
    return place, name.lower() if place == "header" else name
