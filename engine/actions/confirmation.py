"""The question that the contact is asked. The engine words it from the stored arguments, and the model has no part."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from engine.actions.records import Action
from engine.base.paths import value_at
from engine.messages.parts_as_text import literal

PLACEHOLDER = re.compile(r"\{([^\s{}]+)\}")


def question(action: Action, text: str | None, general: str) -> str:
    """`text` is the rule's own. Below it stands each argument that the model set and the text leaves out."""
    named = PLACEHOLDER.findall(text or "")
    if text:
        head = PLACEHOLDER.sub(lambda found: _shown(value_at(action.arguments, found[1])), text)
    else:
        head = f"{general}\n\n**{literal(_in_words(action.tool).capitalize())}**"
    rest = (
        f"- {literal(_in_words(path))}: {_shown(value)}"
        for path, value in _fields(action.own_arguments)
        if not any(path == name or path.startswith(f"{name}.") for name in named)
    )
    return "\n\n".join(filter(None, (head, "\n".join(rest))))


def _fields(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The innermost values, each with its path. A list of plain values counts as one."""
    if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        value = {str(number): each for number, each in enumerate(value, 1)}
    if isinstance(value, dict) and (value or not path):
        for name, inner in value.items():
            yield from _fields(inner, f"{path}.{name}" if path else name or '""')
    else:
        yield path, value


def _in_words(path: str) -> str:
    return " ".join(re.split(r"[_.\s]+", path)).strip() or path


def _shown(value: Any) -> str:
    match value:
        case None:
            return "–"
        case str() if value.strip():
            return literal(value)
        case float():
            return literal(repr(value).removesuffix(".0"))
        case list() if value and not any(isinstance(each, dict | list) or "," in str(each) for each in value):
            return ", ".join(map(_shown, value))
    return literal(msgspec.json.encode(value).decode())
