"""A tool's JSON schema as a plain tree, in which only `properties`, `items` and `anyOf` lead to further fields."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec

Schema = dict[str, Any]

_DEEPEST = 40
_MOST_REFERENCES = 500
_REPEATS = 2
"""How often a schema that holds itself is expanded. What lies deeper is left out."""

_KEPT = {
    *("$schema", "type", "title", "description", "default", "enum", "const", "format", "pattern", "nullable"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems"),
}
"""Other conditions may speak of a pinned field, so they are left to the tool's server."""
_OF_EACH_ALTERNATIVE: tuple[str, ...] = ("type", "items", "required", "additionalProperties")


class Field(NamedTuple):
    path: str
    """The names that lead to it, joined by dots. A list adds none."""
    schema: Schema
    in_list: bool


def plain(parameters: Schema) -> Schema:
    """The result is shared: do not change it."""
    return _plain(msgspec.json.encode(parameters))


def fields(schema: Schema, prefix: str = "", in_list: bool = False) -> Iterator[Field]:
    """All fields, each after the one that holds it. A path comes once for each alternative that has it."""
    for form in schema.get("anyOf", [schema]):
        for name, inner in form.get("properties", {}).items():
            yield Field(prefix + name, inner, in_list)
            yield from fields(inner, f"{prefix}{name}.", in_list)
        if "items" in form:
            yield from fields(form["items"], prefix, True)


def forms(schema: Schema) -> Iterator[Schema]:
    """What a value, or an item of it, may be."""
    for form in schema.get("anyOf", [schema]):
        yield from forms(form["items"]) if "items" in form else [form]


def types(schema: Schema) -> list[Any]:
    named = schema.get("type", ["object"] if schema.keys() & {"properties", "additionalProperties"} else [])
    return named if isinstance(named, list) else [named]


def is_free_form(schema: Schema) -> bool:
    """An object that names no fields, and takes any."""
    return "object" in types(schema) and "properties" not in schema and schema.get("additionalProperties") is not False


@lru_cache(1024)
def _plain(text: bytes) -> Schema:
    root = msgspec.json.decode(text)
    return {"properties": {}, **_with_alternatives_merged(_Expansion(root).of(root, (), 0) or {}), "type": "object"}


class _Expansion:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._references = 0

    def of(self, schema: Any, trail: tuple[str, ...], depth: int) -> Schema | None:
        """None if no value can be given for it. `trail` has the references that led here."""
        if schema is False or depth > _DEEPEST:
            return None
        if not isinstance(schema, dict):
            return {}
        parts = [self.of(each, trail, depth + 1) for each in _list(schema.get("allOf"))]
        if isinstance(reference := schema.get("$ref"), str):
            self._references += 1
            if trail.count(reference) >= _REPEATS or self._references > _MOST_REFERENCES:
                return None
            parts.append(self.of(self._target(reference), (*trail, reference), depth + 1))
        parts.append(self._own(schema, trail, depth + 1))
        if None in parts:
            return None
        whole: Schema = reduce(_merged, filter(None, parts), {})
        if "properties" in whole or "anyOf" not in whole:
            return _with_alternatives_merged(whole)
        shared = {key: whole.pop(key) for key in _OF_EACH_ALTERNATIVE if key in whole}
        return {**whole, "anyOf": [_merged(shared, each) for each in whole["anyOf"]]}

    def _own(self, schema: Schema, trail: tuple[str, ...], depth: int) -> Schema | None:
        own = {key: value for key, value in schema.items() if key in _KEPT}
        if required := [name for name in _list(schema.get("required")) if isinstance(name, str)]:
            own["required"] = required
        if (declared := schema.get("properties")) and isinstance(declared, dict):
            inner = {name: self.of(each, trail, depth) for name, each in declared.items()}
            if any(inner.get(name, {}) is None for name in required):
                return None
            own["properties"] = {name: each for name, each in inner.items() if each is not None}
        if (others := True if schema.get("patternProperties") else schema.get("additionalProperties")) is not None:
            own["additionalProperties"] = others is not False and (self.of(others, trail, depth) or True)
        items = schema.get("items")
        if places := _list(schema.get("prefixItems")) + _list(items):
            items = {"anyOf": places}
        if items is not None:
            own["items"] = self.of(items, trail, depth)
        if choices := _list(schema.get("anyOf")) + _list(schema.get("oneOf")):
            found = [each for choice in choices if (each := self.of(choice, trail, depth)) is not None]
            own["anyOf"] = [form for each in found for form in each.get("anyOf", [each])]
        return None if own.get("items", {}) is None or own.get("anyOf") == [] else own

    def _target(self, reference: str) -> Any:
        """What a reference points at. One that leads nowhere in this schema says nothing about the value."""
        start, *steps = unquote(reference).split("/")
        target: Any = self._root if start == "#" else None
        for step in steps:
            if isinstance(target, list):
                target = {str(place): each for place, each in enumerate(target)}
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target


def _merged(one: Schema, other: Schema) -> Schema:
    whole = one | other
    if "properties" in one and "properties" in other:
        whole["properties"] = one["properties"] | other["properties"]
    if "required" in whole:
        whole["required"] = list(dict.fromkeys([*one.get("required", ()), *other.get("required", ())]))
    return whole


def _with_alternatives_merged(schema: Schema) -> Schema:
    """An object with the fields of its alternatives as optional ones of its own."""
    if "anyOf" not in schema:
        return schema
    optional = {name: each for form in schema["anyOf"] for name, each in form.get("properties", {}).items()}
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return {**rest, "properties": optional | schema.get("properties", {})}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
