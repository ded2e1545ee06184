"""The question that the contact is asked. The engine words it from the stored arguments, and the model has no part."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from engine.actions.arguments import Place, find
from engine.actions.records import Action
from engine.messages.parts_as_text import literal

PLACEHOLDER = re.compile(r"\{([^\s{}]+)\}")


def question(action: Action, text: str | None, general: str) -> str:
    """`text` is the rule's own. Below it stands each argument that the model set and the text leaves out."""
    named = [place for path in PLACEHOLDER.findall(text or "") if (place := find(action.arguments, path)[0])]
    if text:
        head = PLACEHOLDER.sub(lambda found: _shown(find(action.arguments, found[1])[1]), text)
    else:
        head = f"{general}\n\n**{literal(_in_words(action.tool).capitalize())}**"
    rest = (
        f"- {literal(_in_words('.'.join(place)))}: {_shown(value)}"
        for place, value in _fields(action.own_arguments)
        if not any(place[: len(shown)] == shown for shown in named)
    )
    return "\n\n".join(filter(None, (head, "\n".join(rest))))


def _fields(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The innermost values, each with its place. A list of plain values counts as one."""
    if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        value = {str(number): each for number, each in enumerate(value, 1)}
    if isinstance(value, dict) and (value or not place):
        for name, inner in value.items():
            yield from _fields(inner, (*place, name or '""'))
    else:
        yield place, value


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
