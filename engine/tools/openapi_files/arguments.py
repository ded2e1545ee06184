"""An operation's parameters as a tool's arguments, each to be written in the style that the file declares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from engine.base.config import TOKEN_PATTERN
from engine.tools.http_tools import STYLES, can_be_argument
from engine.tools.openapi_files.schemas import Document, Unusable, is_true, kinds, prose

JSON = re.compile(r"(application|text)/([^;]*\+)?json *(;|$)", re.IGNORECASE)

_SET_BY_THE_SENDER = ("accept", "authorization", "content-type", "content-length", "cookie", "host")
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
_PLAIN_STYLES = ("form", "simple", "cookie", "multi", *_SEPARATORS)
"""These differ only in whether a value is joined, and with what."""


@dataclass(frozen=True)
class Found:
    sent_as: str
    argument: dict[str, Any]
    fault: str = ""
    """Why it cannot be sent."""

    @property
    def is_required(self) -> bool:
        return bool(self.argument["required"]) or self.argument["place"] == "path"

    def refused(self, why: str) -> "Found":
        return replace(self, fault=f"{self.sent_as!r} {why}")

    def written(self, style: str | None, separator: str | None = None) -> "Found":
        return replace(self, argument=self.argument | {"style": style, "separator": separator})


def found(document: Document, name: str, place: str, node: Any, required: bool, description: Any = None) -> Found:
    accepts = document.plain(node)
    own_description = accepts.pop("description", "")
    description = prose(description, 500) or own_description
    return Found(name, {"place": place, "description": description, "required": required, "accepts": accepts})


def of_parameter(document: Document, parameter: dict[str, Any]) -> Iterator[Found]:
    """An object that is spread over the query gives an argument for each of its fields."""
    name, place, required = str(parameter["name"]), parameter["in"], is_true(parameter.get("required"))
    if place in ("body", "formData") or (place == "header" and name.lower() in _SET_BY_THE_SENDER):
        return
    if place not in ("path", "query", "header", "cookie"):
        raise Unusable(f"the parameter {name!r} is in {place!r}, which is no place of a request")
    media_type, media = next(iter((parameter.get("content") or {}).items()), (None, None))
    node = parameter if document.is_swagger else (media or parameter).get("schema") or {"type": "string"}
    whole, schema = found(document, name, place, node, required, parameter.get("description")), document.flat(node)
    style = parameter.get("style", "form")
    if place == "header" and not can_be_argument(name):
        yield whole.refused("is a header that no argument may set")
    elif place == "cookie" and not re.fullmatch(TOKEN_PATTERN, name):
        yield whole.refused("cannot be the name of a cookie")
    elif schema.get("type") == "file":
        yield whole.refused("is a file")
    elif media_type:
        yield as_media(whole, media_type)
    elif (
        place == "query" and schema["properties"] and is_true(parameter.get("explode", style in ("form", "deepObject")))
    ):
        for key, inner in document.fields(schema).items():
            sent_as = f"{name}[{key}]" if style == "deepObject" else key
            field = found(document, sent_as, place, inner, required and key in schema["required"])
            yield styled(document, field, parameter) if style == "deepObject" else field
    else:
        yield styled(document, whole, parameter)


def as_media(each: Found, media_type: str) -> Found:
    """For a value that the file gives a media type instead of a style."""
    if JSON.match(media_type):
        return each.written("json")
    return each.refused(f"is an object to be written as {media_type}") if _holds_object(each) else each


def styled(document: Document, each: Found, declared: dict[str, Any]) -> Found:
    """`declared` is a parameter, or a field's encoding."""
    place, accepts = each.argument["place"], each.argument["accepts"]
    usual, types = STYLES[place][0], kinds(accepts)
    style = declared.get("collectionFormat", "csv") if document.is_swagger else declared.get("style") or usual
    is_exploded = is_true(declared.get("explode", style in ("form", "cookie", "multi")))
    has_parts = bool(types & {"array", "object"})
    if style == "deepObject" and style in STYLES[place]:
        return each.written(style) if has_parts or not types else each
    if style in ("label", "matrix") and style in STYLES[place]:
        return each.written(style, "," if has_parts and not is_exploded else None)
    if not has_parts:
        return each
    if style not in _PLAIN_STYLES:
        return each.refused(f"has the style {style!r}, which is not defined for its place")
    if not is_exploded and kinds(accepts.get("items", {})) & {"array", "object"}:
        return each.refused(f"is a list of lists or objects, for which the style {style!r} is not defined")
    return each.written(usual if "object" in types else None, None if is_exploded else _SEPARATORS.get(style, ","))


def _holds_object(each: Found) -> bool:
    accepts = each.argument["accepts"]
    return "object" in kinds(accepts) | kinds(accepts.get("items", {}))
