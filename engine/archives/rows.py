"""Taking a session's rows out of a database, and putting them into one. The schema says which they are."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Raw
from sqlalchemy import Column, Connection, LargeBinary, Select, Table, Text, func, insert, select, type_coerce

from engine.archives.format import Line, damaged
from engine.tables import Json, whole_schema
from engine.tables.sessions import sessions

_BATCH = 500
_NULL = Raw(b"null")

Row = dict[str, Any]


@cache
def carried() -> dict[str, Column[Any]]:
    """By table, parents first: the column by which its rows are deleted with their session."""
    found = {"sessions": sessions.c.id}
    for table in whole_schema().sorted_tables:
        for key in table.foreign_keys:
            if key.column is sessions.c.id and key.ondelete == "CASCADE":
                found[str(table.name)] = key.parent
    return found


def dump(conn: Connection, session_id: str) -> Iterator[tuple[str, Row]]:
    for name, link in carried().items():
        columns = _columns(link.table)
        names, query = [str(column.name) for column in columns], _select(link, session_id, map(_as_stored, columns))
        for values in conn.execute(query.execution_options(yield_per=_batch(link.table))):
            yield name, dict(zip(names, map(_in_place, columns, values), strict=True))


def fingerprint(conn: Connection, session_id: str) -> bytes:
    """Changes with any of the session's rows. Binary data is written once, so its length is enough."""
    digest = hashlib.sha256()
    for link in carried().values():
        columns = (func.length(column) if _is_binary(column) else _as_stored(column) for column in _columns(link.table))
        for some in conn.execute(_select(link, session_id, columns).execution_options(yield_per=_BATCH)).partitions():
            digest.update(msgspec.json.encode([tuple(values) for values in some]))
    return digest.digest()


def load(conn: Connection, lines: Iterable[Line], *, whole_database: bool = True) -> None:
    """Insert the rows. One whose parent was deleted in the meantime fares as if it had been there."""
    for name, of_table in groupby(lines, lambda line: line.table):
        if name not in carried():
            raise damaged(f"it has rows of the unknown table {name!r}")
        table, batch = carried()[name].table, []
        columns = _columns(table)
        for line in of_table:
            row = _parse(line, columns)
            if not whole_database or _has_parents(conn, table, row):
                batch.append(row)
            if len(batch) >= _batch(table):
                _insert(conn, table, batch)
        _insert(conn, table, batch)


def _insert(conn: Connection, table: Table, batch: list[Row]) -> None:
    if batch:
        conn.execute(insert(table), batch)
        batch.clear()


def _columns(table: Table) -> list[Column[Any]]:
    """A counted key is left out: the database may have given the number to another row by the time of a restore."""
    return [column for column in table.columns if column is not table.autoincrement_column]


def _select(link: Column[Any], session_id: str, columns: Iterable[Any]) -> Select[Any]:
    return select(*columns).where(link == session_id).order_by(*link.table.primary_key)


def _is_binary(column: Column[Any]) -> bool:
    return isinstance(column.type, LargeBinary)


@cache
def _batch(table: Table) -> int:
    return 1 if any(map(_is_binary, table.columns)) else _BATCH


def _as_stored(column: Column[Any]) -> Any:
    return type_coerce(column, Text) if isinstance(column.type, Json) else column


def _in_place(column: Column[Any], value: Any) -> Any:
    return Raw(value) if value is not None and isinstance(column.type, Json) else value


def _parse(line: Line, columns: list[Column[Any]]) -> Row:
    row = {}
    for column in columns:
        raw = line.row.pop(column.name, None)
        if raw is None:  # The column was added after the archive was written.
            if column.server_default is None:
                row[column.name] = None if column.nullable else _kind(column)()
        elif raw == _NULL:
            row[column.name] = None
        else:
            row[column.name] = raw if isinstance(column.type, Json) else msgspec.json.decode(raw, type=_kind(column))
    if line.row:
        raise damaged(f"its table {line.table!r} has the unknown column {min(line.row)!r}")
    return row


@cache
def _kind(column: Column[Any]) -> Any:
    return column.type.shape if isinstance(column.type, Json) else column.type.python_type


def _has_parents(conn: Connection, table: Table, row: Row) -> bool:
    for key in table.foreign_key_constraints:
        values = [(element.column, row.get(element.parent.name)) for element in key.elements]
        if key.referred_table.name in carried() or any(value is None for _, value in values):
            continue
        if not conn.execute(select(1).where(*(column == value for column, value in values))).first():
            if key.ondelete != "SET NULL":
                return False
            row |= dict.fromkeys(key.column_keys)
    return True
