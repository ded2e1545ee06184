"""From what a model writes for the table tool to a search. Each refusal says what to write instead."""

import re
from collections.abc import Sequence
from typing import Any

from engine.base.text import storable
from engine.documents.jobs import Column
from engine.documents.tables import columns, values
from engine.errors import Invalid
from engine.knowledge.row_filter import ORDERINGS, Condition, Search
from engine.knowledge.stored_tables import StoredTable
from engine.knowledge.table_list import quoted

USUAL_ROWS, MOST_ROWS = 20, 50
_WITHOUT_VALUE = ("is empty", "is not empty", "is unclear")
_ON_TEXT = ("contains", "does not contain")
_OPERATORS = ("=", "!=", *ORDERINGS, "one of", *_ON_TEXT, *_WITHOUT_VALUE)
_FORMS = {"number": "a plain number, such as 900 or 12.5", "date": "a date, such as 2027-03-04", "yes/no": "yes or no"}
_WORD = re.compile(r"\w+")

_CONDITION = {
    "type": "object",
    "properties": {
        "column": {"type": "string"},
        "operator": {"type": "string", "enum": list(_OPERATORS)},
        "value": {
            "anyOf": [{"type": "string", "maxLength": 500}, {"type": "number"}, {"type": "boolean"}],
            "description": 'For "one of", several with | between them.',
        },
    },
    "required": ["column", "operator"],
}
SCHEMA = {
    "type": "object",
    "properties": {
        "table": {"type": "string"},
        "where": {"type": "array", "items": _CONDITION, "maxItems": 10, "description": "A row must meet all of them."},
        "sort_by": {"type": "string", "description": "A column. The lowest comes first."},
        "descending": {"type": "boolean"},
        "limit": {"type": "integer", "minimum": 0, "description": f"The most rows to give. {USUAL_ROWS} if left out."},
        "skip": {"type": "integer", "minimum": 0, "maximum": 10**6},
    },
    # An argument that is passed over, such as a misnamed filter, would give all rows as if they matched.
    "additionalProperties": False,
}


def table(among: Sequence[StoredTable], arguments: dict[str, Any]) -> StoredTable:
    if not among:
        raise _refusal("There are no tables now.")
    names = [each.name for each in among]
    places = _called(arguments["table"], names) if arguments.get("table") else list(range(len(among)))
    if len(places) != 1:
        raise _refusal(f"Give `table` as one of: {quoted([names[at] for at in places] or names)}.")
    return among[places[0]]


def search(of: StoredTable, arguments: dict[str, Any]) -> Search:
    return Search(
        [_condition(of, each) for each in arguments.get("where", ())],
        _column(of, arguments["sort_by"]) if arguments.get("sort_by") else None,
        arguments.get("descending", False),
        int(arguments.get("skip", 0)),
        min(int(arguments.get("limit", USUAL_ROWS)), MOST_ROWS),
    )


def _called(wanted: str, names: Sequence[str]) -> list[int]:
    """The place of the name that it is, or else of all names that have its words: `price` finds `Price (EUR)`."""
    if wanted in names:
        return [names.index(wanted)]
    words, *others = (_WORD.findall(columns.folded(name.replace("_", " "))) for name in (wanted, *names))
    same = [at for at, own in enumerate(others) if own == words]
    return same or [at for at, own in enumerate(others) if words and set(words) <= set(own)]


def _column(of: StoredTable, wanted: str) -> int:
    names = [column.name for column in of.typed.columns]
    if len(places := _called(wanted, names)) == 1:
        return places[0]
    choice = quoted([names[at] for at in places] or names)
    raise _refusal(f"{quoted([wanted[:100]])} is no column of {quoted([of.name])}. Use one of: {choice}.")


def _condition(of: StoredTable, given: dict[str, Any]) -> Condition:
    place, operator = _column(of, given["column"]), given["operator"]
    column, value = of.typed.columns[place], given.get("value", "")
    name = quoted([column.name])
    if operator == "is unclear" and column.kind == "text":
        raise _refusal(f"{name} holds text, which is never unclear.")
    if operator in _WITHOUT_VALUE:
        return Condition(place, operator)
    several = value.split("|") if isinstance(value, str) and operator == "one of" else [value]
    if not all(texts := [columns.folded(storable(_text(each))) for each in several]):
        raise _refusal(f'The condition on {name} needs a `value`. For empty cells, use the operator "is empty".')
    if column.kind == "text" and operator in ORDERINGS:
        raise _refusal(f'{name} holds text. Use "=", "one of" or "contains" with it.')
    if column.kind == "text" and isinstance(value, bool):
        raise _refusal(f"{name} holds text. Give the text that it must have.")
    if column.kind == "text" or operator in _ON_TEXT:
        return Condition(place, operator, texts)
    found = [_value(column, each) for each in several]
    may_be_its_text = column.unclear and operator not in ORDERINGS and not isinstance(value, bool)
    if None in found and not (may_be_its_text and all(columns.flag(text) is None for text in texts)):
        hint = ' For "there are some", use ">" and 0.' if column.kind == "number" and operator == "=" else ""
        raise _refusal(f"The value for {name} must be {_FORMS[column.kind]}.{hint}")
    words = [text for text, each in zip(texts, found, strict=True) if each is None]
    return Condition(place, operator, words, [each for each in found if each is not None])


def _text(value: str | float) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _value(column: Column, given: str | float) -> float | None:
    text = _text(given).strip()
    if column.kind == "yes/no":
        return float(text) if text in ("0", "1") else columns.flag(text)
    if column.kind == "date":
        days = set(values.days(text).values())
        return float(days.pop().toordinal()) if len(days) == 1 else None
    if isinstance(given, int | float) and not isinstance(given, bool):
        return float(given) if abs(given) < 1e300 else None
    if not (amount := values.amount(text)):
        return None
    if len(readings := set(amount.readings.values())) > 1:
        raise _refusal(f"{quoted([text])} can be read in two ways. Give a JSON number, without a sign for thousands.")
    if not (amount.unit and column.unit):
        return readings.pop()
    if (number := columns.converted(readings.pop(), amount.unit, column.unit)) is None:
        raise _refusal(f"{quoted([column.name])} is in {column.unit}, and cannot be compared with {amount.unit}.")
    return number


def _refusal(message: str) -> Invalid:
    return Invalid("invalid_arguments", message)
