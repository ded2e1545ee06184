"""An OpenAPI file's schemas as plain JSON schemas that stand alone, and are small enough for a prompt."""

import math
import re
from typing import Any
from urllib.parse import unquote

import msgspec

from engine.base.text import storable

_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,2})?")
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_DEPTHS = (5, 3, 2, 1, 0)
_MOST_PARTS = 150
_MOST_BYTES = 6000
_LONGEST_CHAIN = 20
_LONGEST_PATTERN = 2000
_MOST_CHOICES = 300
_MOST_BYTES_OF_CHOICES = 15_000


class Unusable(Exception):
    """Why an operation cannot be a tool."""


class _TooLarge(Exception):
    pass


def prose(text: Any, limit: int) -> str:
    words = storable(" ".join(text.split())) if isinstance(text, str) else ""
    return words if len(words) <= limit else f"{words[: limit - 1]}…"


def is_true(flag: Any) -> bool:
    return flag is True or flag == "true"


def kinds(schema: dict[str, Any]) -> set[str]:
    """The types that a plain schema names, with those of its alternatives."""
    own = schema.get("type", [])
    return {own} if isinstance(own, str) else set(own).union(*map(kinds, schema.get("anyOf", ())))


class Document:
    def __init__(self, root: dict[str, Any]) -> None:
        self.root = root
        self._parts_left = 0

    @property
    def is_swagger(self) -> bool:
        return "swagger" in self.root

    def resolve(self, node: Any) -> dict[str, Any]:
        """Follow `$ref` within the file. Nothing is ever fetched or opened."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(node, dict):
                raise Unusable("it is not written as the specification has it")
            if not isinstance(reference := node.get("$ref"), str):
                return node
            target = self._target(reference)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = {**target, **beside} if beside and isinstance(target, dict) else target
        raise Unusable("its references lead in a circle")

    def flat(self, node: Any) -> dict[str, Any]:
        """The schema with the parts of its `allOf` merged into it."""
        pending, merged = [node], dict[str, Any]()
        for _ in range(_MOST_PARTS):
            if not pending:
                break
            part = pending.pop(0)
            part = {} if part is None or isinstance(part, bool) else self.resolve(part)
            pending += part.get("allOf", ())
            required = part["required"] if isinstance(part.get("required"), list) else []
            merged = {
                **part,
                **merged,
                "properties": {**merged.get("properties", {}), **(part.get("properties") or {})},
                "required": [*merged.get("required", ()), *required],
            }
        return merged

    def fields(self, schema: dict[str, Any]) -> dict[str, Any]:
        """The properties of a flat schema that a request may hold."""
        return {str(name): node for name, node in schema["properties"].items() if not self.flat(node).get("readOnly")}

    def plain(self, node: Any) -> dict[str, Any]:
        """Where the whole is too large or holds itself, the deeper levels take any value."""
        for depth in _DEPTHS:
            self._parts_left = _MOST_PARTS
            try:
                schema = self._plain(node, depth)
            except _TooLarge:
                continue
            if len(msgspec.json.encode(schema)) <= _MOST_BYTES:
                break
        return schema

    def _plain(self, node: Any, depth: int) -> dict[str, Any]:
        self._parts_left -= 1
        if self._parts_left < 0:
            raise _TooLarge
        source = self.flat(node)
        schema = _own_keywords(source)
        if "array" in schema.get("type", ()):
            schema["items"] = self._plain(source.get("items"), depth - 1) if depth else {}
        if depth and (fields := self.fields(source)):
            schema["properties"] = {name: self._plain(inner, depth - 1) for name, inner in fields.items()}
            if required := [name for name in fields if name in source["required"]]:
                schema["required"] = required
            if source.get("additionalProperties") not in (None, False):
                schema["additionalProperties"] = True
        if depth and (choices := source.get("oneOf") or source.get("anyOf")):
            schema["anyOf"] = [self._plain(choice, depth - 1) for choice in choices]
            schema["anyOf"] += [{"type": "null"}] if _is_nullable(source) else []
        return schema

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#/"):
            raise Unusable(f"it refers to {reference[:200]}, outside this file; bundle the files into one")
        node: Any = self.root
        try:
            for part in unquote(reference[2:]).split("/"):
                node = node[int(part) if isinstance(node, list) else part.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            raise Unusable(f"it refers to {reference[:200]}, which the file does not have") from None
        return node


def _own_keywords(source: dict[str, Any]) -> dict[str, Any]:
    """A keyword whose value is of the wrong type is read as it was meant, or else left to the API."""
    schema: dict[str, Any] = {}
    named = source.get("type") or ("object" if source["properties"] else "array" if "items" in source else [])
    named = [*(named if isinstance(named, list) else [named]), *(["null"] if named and _is_nullable(source) else [])]
    if types := [kind for kind in _TYPES if kind in named]:
        schema["type"] = types[0] if len(types) == 1 else types
    if description := prose(source.get("description"), 300):
        schema["description"] = description
    if form := prose(source.get("format"), 200):
        schema["format"] = form
    schema |= {key: _as_typed(source[key], types) for key in ("const", "default") if _is_scalar(source.get(key))}
    schema |= {key: int(count) for key in _COUNTS if (count := _number(source.get(key))) is not None and count >= 0}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        limits = {exclusive: source.get(exclusive)}
        limits[exclusive if is_true(source.get(exclusive)) else bound] = source.get(bound)
        schema |= {key: number for key, limit in limits.items() if (number := _number(limit)) is not None}
    listed = source.get("enum")
    if isinstance(listed, list) and len(listed) <= _MOST_CHOICES:
        choices = [_as_typed(choice, types) for choice in listed if _is_scalar(choice)]
        if choices and len(msgspec.json.encode(choices)) <= _MOST_BYTES_OF_CHOICES:
            takes_null = _is_nullable(source) or (None in listed and ("null" in types or not types))
            schema["enum"] = [*choices, *([None] if takes_null else [])]
    if _compiles(source.get("pattern")):
        schema["pattern"] = source["pattern"]
    return schema


def _is_nullable(source: dict[str, Any]) -> bool:
    return is_true(source.get("nullable", source.get("x-nullable")))


def _as_typed(value: Any, types: list[str]) -> Any:
    """In YAML, people leave the quotes off a text such as 1 or true, and put them around a number."""
    others = set(types) - {"null"}
    if others == {"string"} and not isinstance(value, str):
        return msgspec.json.encode(value).decode()
    if others == {"boolean"} and value in ("true", "false"):
        return is_true(value)
    is_numeric = others and others <= {"integer", "number"}
    return number if is_numeric and (number := _number(value)) is not None else value


def _number(value: Any) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = msgspec.json.decode(value.strip())
    return value if type(value) in (int, float) and _is_scalar(value) else None


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) or (isinstance(value, str) and len(value) <= 200)


def _compiles(pattern: Any) -> bool:
    """A pattern in another dialect is left to the API."""
    try:
        return (
            isinstance(pattern, str)
            and len(pattern) <= _LONGEST_PATTERN
            and "[[" not in pattern
            and bool(re.compile(pattern))
        )
    except (re.error, OverflowError):
        return False
