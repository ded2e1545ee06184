"""How one value is written in a request, in the styles that OpenAPI names. No text in it can end its place."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from engine.tools.http_tools import Argument

_BREAKS_A_NAME = re.compile(r"[\[\]\x00-\x1f]|^$")


class Unsendable(Exception):
    """A value cannot stand in its place. The message leaves the value out, since it may be pinned."""


class Pair(NamedTuple):
    """A name and a value of a query, a form or a cookie. Neither is escaped yet."""

    name: str
    text: str
    kind: Literal["text", "json", "joined"] = "text"


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # JSON schema takes 7.0 as an integer; servers do not.
        value = int(value)
    return value if isinstance(value, str) else _as_json(value)


def is_spread(argument: Argument, value: Any) -> bool:
    """Whether the value's fields are sent under their own names, and the argument's name is not sent at all."""
    is_exploded = argument.style in ("form", "matrix") and not argument.separator
    return isinstance(value, dict) and (is_exploded or argument.place == "body")


def pairs(name: str, argument: Argument, value: Any) -> list[Pair]:
    """The value in a place that has names."""
    if not is_spread(argument, value):
        return _pairs(name, argument, value)
    inner = argument if argument.place == "body" else Argument()
    return [pair for key, each in value.items() for pair in _pairs(key, inner, each)]


def unnamed(name: str, argument: Argument, value: Any) -> str:
    """The value in a path or a header."""
    if argument.style == "json":
        return _as_json(value)
    if argument.style == "matrix":
        return ";" + _joined(name, (_assigned(name, key, text) for key, text, _ in pairs(name, argument, value)), ";")
    first = "." if argument.style == "label" else ""
    if not _is_taken_apart(argument, value):
        return first + as_text(value)
    if argument.separator or isinstance(value, list):
        return first + _joined(name, _items(value), argument.separator or first or ",")
    fields = (_assigned(name, key, as_text(inner)) for key, inner in value.items() if inner is not None)
    return first + _joined(name, fields, first or ",")


def _pairs(name: str, argument: Argument, value: Any) -> list[Pair]:
    if value is None:
        return []
    if argument.style == "json":
        return [Pair(name, _as_json(value), "json")]
    if argument.style == "deepObject":
        return list(_bracketed(name, value))
    if argument.separator and _is_taken_apart(argument, value):
        return [Pair(name, _joined(name, _items(value), argument.separator), "joined")]
    items = _items(value) if isinstance(value, list) else [value]
    return [Pair(name, as_text(item), "json" if isinstance(item, dict | list) else "text") for item in items]


def _bracketed(name: str, value: Any) -> Iterator[Pair]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if _BREAKS_A_NAME.search(str(key)):
                raise Unsendable("The name of a field cannot be empty, or hold a bracket or a line break.")
            yield from _bracketed(f"{name}[{key}]", inner)
    elif value is not None:
        yield Pair(name, as_text(value))


def _is_taken_apart(argument: Argument, value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and argument.style is not None)


def _items(value: list[Any] | dict[str, Any]) -> list[Any]:
    """A list's items, or an object's names and values in turn."""
    if isinstance(value, list):
        return [item for item in value if item is not None]
    return [part for key, inner in value.items() if inner is not None for part in (key, inner)]


def _joined(name: str, items: Iterable[Any], separator: str) -> str:
    """Escaping the separator is not enough, because most servers decode a value before they split it."""
    texts = [as_text(item) for item in items]
    if any(separator in text for text in texts):
        raise Unsendable(f"{separator!r} separates the parts of {name}, so none of them can hold it.")
    return separator.join(texts)


def _assigned(name: str, key: str, text: str) -> str:
    if "=" in key:
        raise Unsendable(f"The name of a field of {name} cannot hold '='.")
    return f"{key}={text}"


def _as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
