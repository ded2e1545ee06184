"""Cutting a JSON answer down to the fields that a tool names. What is kept stays as it was written, digit for digit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw

MOST_LISTED = 300
MOST_COMMAS = 1_000_000
"""An answer with more is not taken apart, since each of its values would take memory."""

_LEVEL = msgspec.json.Decoder(dict[str, Raw] | list[Raw])
_NULL = Raw(b"null")
_SAMPLED_ITEMS = 20


def is_too_large(text: str) -> bool:
    return text.count(",") > MOST_COMMAS


def only(text: str, paths: Sequence[str]) -> str | None:
    """None if the text is no JSON object or list. A path has names joined by dots, and a list adds none."""
    try:
        kept = _only(Raw(text.encode()), paths)
    except (msgspec.DecodeError, RecursionError):
        return None
    return None if kept is None else bytes(kept).decode()


def listed(text: str) -> list[str]:
    """The paths that an answer has, for an editor to choose from. Of a long list, the first items are looked at."""
    found: dict[str, None] = {}
    with suppress(msgspec.DecodeError, RecursionError):
        for path in () if is_too_large(text) else _paths(Raw(text.encode()), ""):
            found[path] = None
            if len(found) == MOST_LISTED:
                break
    return list(found)


def _only(value: Raw, paths: Sequence[str]) -> Raw | None:
    """None for a text or number where the paths look for fields. It was not named, so it is left out."""
    level = _level(value)
    if isinstance(level, list):
        return Raw(msgspec.json.encode([kept for item in level if (kept := _only(item, paths)) is not None]))
    if level is None:
        return value if value == _NULL else None
    fields = {}
    for name, inner in level.items():
        deeper = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if (kept := inner if name in paths else _only(inner, deeper) if deeper else None) is not None:
            fields[name] = kept
    return Raw(msgspec.json.encode(fields))


def _paths(value: Raw, prefix: str) -> Iterator[str]:
    level = _level(value)
    if isinstance(level, list):
        for item in level[:_SAMPLED_ITEMS]:
            yield from _paths(item, prefix)
    elif level:
        for name, inner in level.items():
            yield prefix + name
            yield from _paths(inner, f"{prefix}{name}.")


def _level(value: Raw) -> dict[str, Raw] | list[Raw] | None:
    """An object or list whose own values are still unread."""
    return _LEVEL.decode(value) if bytes(memoryview(value)[:1]) in (b"{", b"[") else None
