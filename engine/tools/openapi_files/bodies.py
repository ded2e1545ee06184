"""An operation's request body as a tool's arguments, in the first of its media types that can be sent."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from engine.tools.http_tools import MEDIA_TYPES
from engine.tools.openapi_files.arguments import JSON, Found, as_media, found, styled
from engine.tools.openapi_files.schemas import Document, Unusable, is_true, kinds

_PREFERRED = (
    ("json", r"application/json *(;|$)"),
    ("json", JSON.pattern),
    ("form", MEDIA_TYPES["form"]),
    ("multipart", MEDIA_TYPES["multipart"]),
    ("json", r"(\*|application)/\*"),
    ("text", r"text/|application/([^;]*[+-])?(xml|yaml|ndjson|jsonl|graphql|jwt|sql|csv) *(;|$)"),
)
_OTHER_CHARSET = re.compile(r" *; *charset=(?!\"?utf-8)[^;]*", re.IGNORECASE)


@dataclass(frozen=True)
class Body:
    arguments: list[Found] = field(default_factory=list)
    encoding: str = "json"
    media_type: str | None = None
    is_required: bool = False

    def for_get(self) -> "Body":
        if self.arguments and self.is_required:
            raise Unusable("it is a GET request with a body")
        optional = [replace(each, argument=each.argument | {"required": False}) for each in self.arguments]
        return Body([each.refused("is in the body of a GET request") for each in optional])


def body_of(document: Document, operation: dict[str, Any], parameters: list[dict[str, Any]]) -> Body:
    declared = _from_swagger(document, operation, parameters) or document.resolve(operation.get("requestBody") or {})
    content, required = declared.get("content") or {}, is_true(declared.get("required"))
    faults = []
    for encoding, media_type in [(e, t) for e, pattern in _PREFERRED for t in content if re.match(pattern, t, re.I)]:
        try:
            arguments = _arguments(document, encoding, media_type, content[media_type] or {}, required)
        except Unusable as error:
            faults.append(error)
        else:
            return Body(arguments, encoding, _unusual(media_type, encoding), required) if arguments else Body()
    if content:
        raise faults[0] if faults else Unusable(f"its body is {next(iter(content))}, which is no JSON, form or text")
    return Body()


def _from_swagger(document: Document, operation: dict[str, Any], parameters: list[dict[str, Any]]) -> dict[str, Any]:
    """The body among Swagger 2's parameters, as OpenAPI 3 would declare it."""
    types = operation.get("consumes") or document.root.get("consumes") or []
    if fields := {str(each["name"]): each for each in parameters if each["in"] == "formData"}:
        required = [name for name, each in fields.items() if is_true(each.get("required"))]
        media = {"schema": {"properties": fields, "required": required}, "encoding": fields}
        forms = [each for each in types if each.startswith((MEDIA_TYPES["form"], MEDIA_TYPES["multipart"]))]
        return {"content": dict.fromkeys(forms or [MEDIA_TYPES["form"]], media), "required": bool(required)}
    if body := next((each for each in parameters if each["in"] == "body"), None):
        return {"content": dict.fromkeys(types or [MEDIA_TYPES["json"]], body), "required": body.get("required")}
    return {}


def _arguments(
    document: Document, encoding: str, media_type: str, media: dict[str, Any], required: bool
) -> list[Found]:
    """Each field is an argument of its own where that is possible, so that it can be pinned."""
    schema = document.flat(media.get("schema"))
    has_alternatives = schema.get("oneOf") or schema.get("anyOf")
    fields = {} if has_alternatives or encoding == "text" else document.fields(schema)
    each_field = [found(document, name, "field", node, name in schema["required"]) for name, node in fields.items()]
    if encoding == "json" and each_field:
        return each_field
    encodings = media.get("encoding") or {}
    if each_field:
        of_form = [_in_form(document, each, fields[each.sent_as], encodings.get(each.sent_as)) for each in each_field]
        if needed := [each for each in of_form if each.fault and (each.is_required or all(e.fault for e in of_form))]:
            raise Unusable(needed[0].fault)
        return of_form
    whole = found(document, "body", "body", media.get("schema"), required)
    types = kinds(whole.argument["accepts"])
    if encoding == "text":
        if types & {"object", "array"}:
            raise Unusable(f"its body is an object or list to be written as {media_type}")
        return [whole if types else replace(whole, argument=whole.argument | {"accepts": {"type": "string"}})]
    if _is_file(document, schema) or (encoding == "multipart" and not has_alternatives):
        raise Unusable("its multipart body names no fields" if encoding == "multipart" else "its body is a file")
    if encoding == "json":
        return [whole]
    if types - {"object", "null"}:
        raise Unusable("its body is a form, but its schema is no object")
    if not has_alternatives and (not types or schema.get("additionalProperties") is False):
        return []
    return _whole_form(document, whole, schema, encodings)


def _whole_form(document: Document, whole: Found, schema: dict[str, Any], encodings: dict[str, Any]) -> list[Found]:
    """A form that has alternatives, or takes any fields, is one argument, and has one style for all its fields."""
    forms = [schema, *map(document.flat, schema.get("oneOf") or schema.get("anyOf") or ())]
    ways = set()
    for name, node in (pair for form in forms for pair in document.fields(form).items()):
        each = _in_form(document, found(document, name, "field", node, False), node, encodings.get(name))
        if each.fault:
            raise Unusable(each.fault)
        if kinds(each.argument["accepts"]) & {"array", "object"}:
            ways.add((each.argument.get("style"), each.argument.get("separator")))
    style, separator = ways.pop() if ways else (None, None)
    if ways or style not in (None, "deepObject"):
        raise Unusable("its form has alternatives whose fields are written in different styles")
    return [whole.written(style, separator)]


def _in_form(document: Document, each: Found, node: Any, declared: dict[str, Any] | None) -> Found:
    """Without an encoding of its own, an object is sent as JSON and a list repeats its name."""
    if _is_file(document, document.flat(node)):
        return each.refused("is a file")
    if declared and (document.is_swagger or declared.keys() & {"style", "explode", "allowReserved"}):
        return styled(document, each, declared)
    return as_media(each, declared["contentType"].partition(",")[0]) if declared and "contentType" in declared else each


def _is_file(document: Document, schema: dict[str, Any]) -> bool:
    inner = document.flat(schema["items"]) if schema.get("items") else schema
    is_raw = "contentMediaType" in inner and "contentEncoding" not in inner
    return is_raw or inner.get("type") == "file" or inner.get("format") in ("binary", "file")


def _unusual(media_type: str, encoding: str) -> str | None:
    """The media type, unless it is the encoding's own or stands for many. A body is always in UTF-8."""
    media_type = _OTHER_CHARSET.sub("", media_type).strip()
    return None if "*" in media_type or encoding == "multipart" or media_type == MEDIA_TYPES[encoding] else media_type
