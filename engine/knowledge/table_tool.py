"""The tool that filters, sorts and counts the rows of a sheet."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection

from engine.documents.jobs import PackedColumn
from engine.errors import Conflict, Invalid
from engine.knowledge import row_filter, stored_tables, table_arguments, table_list
from engine.knowledge.bases import Base
from engine.knowledge.contents import Hit
from engine.knowledge.row_filter import Matches, Search
from engine.knowledge.stored_tables import Sheets, StoredTable
from engine.knowledge.table_list import quoted
from engine.knowledge.tools import FILTER, KnowledgeTools
from engine.store import Store
from engine.tools import Result, Tool

_DESCRIPTION = "Filter, sort and count the rows of one of the organisation's tables."
_MOST_OTHERS = 10


class TableTool:
    """Its definition names no table, and so is the same in every request."""

    def __init__(self, store: Store, bases: Sequence[Base], knowledge: KnowledgeTools) -> None:
        self._store = store
        self._bases = bases
        self._knowledge = knowledge

    def tool(self) -> Tool:
        return Tool(FILTER, _DESCRIPTION, table_arguments.SCHEMA, self._run, safe=True, pure=True, source="knowledge")

    async def _run(self, arguments: dict[str, Any]) -> Result:
        try:
            sheets, table, search, columns = await self._store.read(self._read_columns, arguments)
            matches = await asyncio.to_thread(row_filter.find, table.typed, columns, search)
            rows = await self._store.read(stored_tables.rows, table, matches.rows) if matches.rows else []
        except (Invalid, Conflict) as refusal:
            return Result(refusal.message, error=True)
        rows = self._fitting(rows)
        summary = " ".join([*_outcome(table, search, matches, rows), *_not_covered(sheets, table, search)])
        return self._knowledge.result([hit for row in rows for hit in row], text=summary)

    def _read_columns(
        self, conn: Connection, arguments: dict[str, Any]
    ) -> tuple[Sheets, StoredTable, Search, dict[int, PackedColumn]]:
        sheets = stored_tables.listed(conn, self._bases)
        table = table_arguments.table(sheets.tables, arguments)
        search = table_arguments.search(table, arguments)
        return sheets, table, search, stored_tables.columns(conn, table, search.columns)

    def _fitting(self, rows: list[list[Hit]]) -> list[list[Hit]]:
        """The first rows, as far as they fit whole."""
        passages = len(self._knowledge.that_fit([hit for row in rows for hit in row]))
        return rows[: max(1, sum(total <= passages for total in accumulate(map(len, rows))))]


def _outcome(table: StoredTable, search: Search, matches: Matches, given: Sequence[Sequence[Hit]]) -> Iterator[str]:
    """It is stored with the session, and so has none of the cells: they must go when their document goes."""
    columns = table.typed.columns
    yield f"{matches.total} of the {table.typed.rows} rows of {quoted([table.name])} match."
    if given:
        numbers = ", ".join("+".join(str(hit.position + 1) for hit in row) for row in given)
        yield f"Given here, in this order, are its passages {numbers}."
    if given and (seen := search.skip + len(given)) < matches.total:
        yield f"Say that there are {matches.total - seen} more, or get them with `skip` {seen}."
    if matches.undecided:
        compared = (columns[each.column] for each in search.conditions if each.values)
        names = quoted([*dict.fromkeys(column.name for column in compared if column.unclear)])
        yield f"{matches.undecided} more may match, but {names} has no clear value in them."
        yield 'Say so, or get them with the operator "is unclear".'
    if matches.unsorted:
        yield f"{matches.unsorted} of them come last, because they have no value to sort by."
    if any(each.operator in ("=", "one of") and each.texts for each in search.conditions) and not matches.total:
        yield '"=" needs a cell\'s whole text, in the language of the table. Try "contains".'
    if not search.columns:
        yield f"The table is {table_list.described(table, with_examples=False)}."


def _not_covered(sheets: Sheets, table: StoredTable, search: Search) -> Iterator[str]:
    """Where else the rows that were asked for may stand, as when each kind of product has a sheet of its own."""
    used = {table.typed.columns[place].name.casefold() for place in search.columns}
    others = (each for each in sheets.tables if used and each is not table)
    if alike := [each.name for each in others if used <= {column.name.casefold() for column in each.typed.columns}]:
        yield f"Other tables have such columns too, and were not looked at: {quoted(alike, _MOST_OTHERS)}."
    if sheets.untyped:
        yield table_list.untyped(sheets.untyped)
