"""Reading the tables that a base's sheets hold. They belong to a version of a document, and go when it goes."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, select

from engine.documents.jobs import PackedColumn, PackedRows, TypedTable
from engine.errors import Conflict
from engine.knowledge import contents
from engine.knowledge.bases import Base
from engine.knowledge.contents import Hit
from engine.store import Query
from engine.store.tables.knowledge import HAS_LIVE_TABLES, documents, packs, passages

_WITH_TABLES = Query(
    select(documents.c.id, documents.c.name, documents.c.tables)
    .where(documents.c.base_id == bindparam("base"), HAS_LIVE_TABLES)
    .order_by(documents.c.name, documents.c.source)
    .limit(bindparam("most"))
)
_PACK = Query(
    select(packs.c.content).where(packs.c.document_id == bindparam("document"), packs.c.position == bindparam("at"))
)
_AT_POSITIONS = contents.HITS.where(
    passages.c.document_id == bindparam("document"), passages.c.position.in_(bindparam("at", expanding=True))
)
_MOST_PASSAGES_OF_A_ROW = 20


class StoredTable(NamedTuple):
    name: str
    """Its document's name and its own. No other table of the agent's bases has it."""
    base: str
    document_id: int
    typed: TypedTable


class Sheets(NamedTuple):
    tables: list[StoredTable]
    untyped: list[str]
    """The names of the sheets that release 0.1.0 read. It kept their rows only as text."""
    has_more: bool

    @property
    def has_tables(self) -> bool:
        return bool(self.tables) or self.has_more


def listed(conn: Connection, among: Sequence[Base], most_documents: int = 10**9) -> Sheets:
    """`most_documents` counts for each base."""
    found: dict[str, StoredTable] = {}
    numbers: dict[str, int] = {}
    untyped, has_more = [], False
    for base in among:
        sheets = _WITH_TABLES(conn, {"base": base.id, "most": most_documents + 1})
        has_more |= len(sheets) > most_documents
        for document_id, document, typed in sheets[:most_documents]:
            untyped += [] if typed else [document]
            for table in msgspec.convert(typed, list[TypedTable]):
                name = wanted = f"{document} > {table.name}" if table.name else document
                while name in found:
                    numbers[wanted] = numbers.get(wanted, 1) + 1
                    name = f"{wanted} #{numbers[wanted]}"
                found[name] = StoredTable(name, base.name, document_id, table)
    return Sheets(list(found.values()), untyped, has_more)


def columns(conn: Connection, table: StoredTable, places: Collection[int]) -> dict[int, PackedColumn]:
    return {place: msgspec.msgpack.decode(_pack(conn, table, 1 + place), type=PackedColumn) for place in places}


def rows(conn: Connection, table: StoredTable, numbers: Sequence[int]) -> list[list[Hit]]:
    """The passages of each of these rows. A long row has several."""
    runs = msgspec.msgpack.decode(_pack(conn, table, 0), type=PackedRows).runs
    spans = []
    for number in numbers:
        first_row, first_passage, each = runs[bisect_right(runs, number, key=lambda run: run[0]) - 1]
        start = first_passage + (number - first_row) * each
        spans.append(range(start, start + min(each, _MOST_PASSAGES_OF_A_ROW)))
    wanted = [position for span in spans for position in span]
    found = conn.execute(_AT_POSITIONS, {"document": table.document_id, "at": wanted})
    hits = {row.position: contents.hit(row, table.base) for row in found}
    if len(hits) < len(wanted):
        raise _changed()
    return [[hits[position] for position in span] for span in spans]


def _pack(conn: Connection, table: StoredTable, place: int) -> bytes:
    for (content,) in _PACK(conn, {"document": table.document_id, "at": table.typed.position + place}):
        return bytes(content)
    raise _changed()


def _changed() -> Conflict:
    return Conflict("table_changed", "The table has just been replaced or removed. Call the tool again.")
