"""An OpenAPI file's schemas as plain JSON schemas that stand alone, and are small enough for a prompt."""

import math
import re
from typing import Any
from urllib.parse import unquote

import msgspec

from engine.base.text import storable

_SCALAR_KEYWORDS = (
    "format",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "const",
    "default",
)
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_DEPTHS = (5, 3, 2, 1, 0)
_MOST_PARTS = 150
_MOST_BYTES = 6000
_LONGEST_CHAIN = 20
_MOST_CHOICES = 300


class Unusable(Exception):
    """Why an operation cannot be a tool."""


class _TooLarge(Exception):
    pass


def prose(text: Any, limit: int) -> str:
    words = storable(" ".join(text.split())) if isinstance(text, str) else ""
    return words if len(words) <= limit else f"{words[: limit - 1]}…"


class Document:
    def __init__(self, root: dict[str, Any]) -> None:
        self.root = root
        self._parts_left = 0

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
        if depth and (choices := source.get("oneOf") or source.get("anyOf")):
            schema["anyOf"] = [self._plain(choice, depth - 1) for choice in choices]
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
    schema: dict[str, Any] = {}
    kinds = source.get("type") or ("object" if source["properties"] else "array" if "items" in source else [])
    kinds = [*(kinds if isinstance(kinds, list) else [kinds]), *(["null"] if kinds and source.get("nullable") else [])]
    if kinds := [kind for kind in _TYPES if kind in kinds]:
        schema["type"] = kinds[0] if len(kinds) == 1 else kinds
    if description := prose(source.get("description"), 300):
        schema["description"] = description
    schema |= {key: source[key] for key in _SCALAR_KEYWORDS if _is_scalar(source.get(key))}
    choices = source.get("enum")
    if isinstance(choices, list) and 0 < len(choices) <= _MOST_CHOICES:
        choices = [choice for choice in choices if choice is None or _is_scalar(choice)]
        # In YAML, people leave the quotes off choices such as 1 or true.
        quoted = [c if isinstance(c, str) else msgspec.json.encode(c).decode() for c in choices if c is not None]
        schema |= {"enum": quoted if kinds == ["string"] else choices} if choices else {}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        limit = schema.pop(bound, None) if source.get(exclusive) is True else source.get(exclusive)
        if type(limit) in (int, float) and _is_scalar(limit):
            schema[exclusive] = limit
    if _compiles(source.get("pattern")):
        schema["pattern"] = source["pattern"]
    return schema


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) or (isinstance(value, str) and len(value) <= 200)


def _compiles(pattern: Any) -> bool:
    """A pattern in another dialect is left to the API."""
    try:
        return isinstance(pattern, str) and "[[" not in pattern and bool(re.compile(pattern))
    except (re.error, OverflowError):
        return False
