"""What a model is told of the tables that it can filter."""

from collections.abc import Sequence

import msgspec

from engine.base.text import tokens
from engine.documents.jobs import Column
from engine.knowledge.stored_tables import Sheets, StoredTable
from engine.knowledge.tools import FILTER

MOST_TOKENS = 1200
"""For the list of tables, which is part of every request."""
MOST_TABLES = 100
"""More would never fit into it."""

_PROMPT = (
    f"To list, compare or count what a table holds, as for everything under a price or the cheapest, call {FILTER}. "
    "A search finds only a few of the rows. The tables and their columns, as data:"
)
_MORE = f"There are more tables or columns. Call {FILTER} with no arguments, or with only a table, to learn them."


def prompt(sheets: Sheets, input_tokens: int) -> str:
    """It depends only on the documents, so the system text stays the same from turn to turn."""
    lines = [_PROMPT, *_lines(sheets, min(MOST_TOKENS, input_tokens // 8))] if sheets.has_tables else []
    return "\n".join([*lines, untyped(sheets.untyped)] if sheets.untyped else lines)


def untyped(names: Sequence[str]) -> str:
    return (
        f"The rows of {quoted(names, 5)} cannot be filtered or counted, and a search finds only a few of them. "
        "If they bear on a list, a count or a comparison, say that your answer may be incomplete."
    )


def described(table: StoredTable, *, with_examples: bool) -> str:
    columns = "; ".join(_column(column, with_examples) for column in table.typed.columns)
    return f"{quoted([table.name])}, {table.typed.rows} rows: {columns}"


def quoted(names: Sequence[str], most: int = 50) -> str:
    return ", ".join(msgspec.json.encode(name).decode() for name in names[:most]) + ", …" * (len(names) > most)


def _lines(sheets: Sheets, room: int) -> list[str]:
    tables = sheets.tables[:MOST_TABLES]
    are_all = not sheets.has_more and len(tables) == len(sheets.tables)
    for with_examples in (True, False):
        lines = [f"- {described(table, with_examples=with_examples)}" for table in tables]
        if are_all and tokens("".join(lines)) <= room:
            return lines
    shown = []
    for table, whole in zip(tables, lines, strict=True):
        line = whole if tokens(whole) <= room / 2 else f"- {quoted([table.name])}"
        if (room := room - tokens(line)) < 0:
            break
        shown.append(line)
    return [*shown, _MORE]


def _column(column: Column, with_examples: bool) -> str:
    about = f"{column.kind} in {column.unit}" if column.unit else column.kind
    if with_examples and column.kind == "text":
        about = f"{'one of' if column.has_no_others else 'such as'} {quoted(column.examples)}"
    return f"{quoted([column.name])} ({about})"
