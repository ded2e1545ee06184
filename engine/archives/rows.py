"""Taking a session's rows out of a database, and putting them into one. The schema says which they are."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Raw
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    LargeBinary,
    Table,
    Text,
    bindparam,
    func,
    insert,
    or_,
    select,
    type_coerce,
    update,
)

from engine.archives.format import Line, damaged
from engine.store import file_pieces
from engine.store.tables import Json, whole_schema
from engine.store.tables.files import file_pieces as pieces
from engine.store.tables.files import files
from engine.store.tables.sessions import sessions

_BATCH = 500
NULL = Raw(b"null")
_SESSION = bindparam("session", type_=Text)
_CONTENTS = {"content": False, "converted": True}
"""An archive has a file's pieces joined, under these names in the file's row. The value tells which is the copy."""

Row = dict[str, Any]


@cache
def carried() -> dict[Table, ColumnElement[bool]]:
    """Parents first, the tables whose rows are deleted with the session `:session`, and which of their rows.

    What hangs on a counted key is left out. Only the search index does, and it is made anew.
    """
    found: dict[Table, ColumnElement[bool]] = {sessions: sessions.c.id == _SESSION}
    for table in whole_schema().sorted_tables:
        ways = [
            key.parent == _SESSION if parent is sessions else key.parent.in_(select(key.column).where(found[parent]))
            for key in table.foreign_keys
            if (parent := key.column.table) in found
            and key.ondelete == "CASCADE"
            and key.column is not parent.autoincrement_column
        ]
        if ways:
            found[table] = or_(*ways)
    return found


def dump(conn: Connection, session_id: str) -> Iterator[Row]:
    for table in (table for table in carried() if table is not pieces):
        columns = _columns(table)
        names = [str(column.name) for column in columns]
        found = _select(conn, table, session_id, map(_as_stored, columns))
        for values in found.all() if table is files else found:
            row = dict(zip(names, map(_in_place, columns, values), strict=True))
            if table is files:
                row |= {name: file_pieces.read(conn, row["id"], converted=copy) for name, copy in _CONTENTS.items()}
            yield {"table": str(table.name), "row": row}
    for key in (key for table in whole_schema().sorted_tables for key in table.foreign_keys):
        if key.column is sessions.c.id and key.ondelete == "SET NULL":
            table = key.parent.table
            for linked in conn.execute(select(*table.primary_key).where(key.parent == session_id)).mappings():
                primary_key = {str(name): value for name, value in linked.items()}
                yield {"table": str(table.name), "link": str(key.parent.name), "row": primary_key}


def fingerprint(conn: Connection, session_id: str) -> bytes:
    """Changes with any of the session's rows. Binary data is written once, so its length is enough."""
    digest = hashlib.sha256()
    for table in carried():
        columns = (func.length(column) if _is_binary(column) else _as_stored(column) for column in _columns(table))
        for some in _select(conn, table, session_id, columns).partitions():
            digest.update(msgspec.json.encode([tuple(values) for values in some]))
    return digest.digest()


def load(conn: Connection, session_id: str, lines: Iterable[Line], *, check_parents: bool = True) -> None:
    """Insert the rows. One whose parent was deleted in the meantime fares as if it had been there."""
    for (name, link), of_table in groupby(lines, lambda line: (line.table, line.link)):
        if (table := whole_schema().tables.get(name)) is None:
            raise damaged(f"it has rows of the unknown table {name!r}")
        if link:
            for line in of_table:
                it = (table.c[column] == value for column, value in _parse(line, list(table.primary_key)).items())
                conn.execute(update(table).where(*it).values({link: session_id}))
            continue
        columns, batch = _columns(table), []
        for line in of_table:
            contents = {copy: line.row.pop(name, NULL) for name, copy in _CONTENTS.items()} if table is files else {}
            row = _parse(line, columns)
            if not check_parents or _has_parents(conn, table, row, session_id):
                batch.append(row)
            if len(batch) >= _BATCH or contents:
                _insert(conn, table, batch)
            for copy, raw in contents.items():
                if raw != NULL:
                    file_pieces.write(conn, row["id"], msgspec.json.decode(raw, type=bytes), converted=copy)
        _insert(conn, table, batch)


def _select(conn: Connection, table: Table, session_id: str, columns: Iterable[Any]) -> Any:
    query = select(*columns).where(carried()[table]).order_by(*table.primary_key)
    return conn.execute(query.execution_options(yield_per=_BATCH), {"session": session_id})


def _insert(conn: Connection, table: Table, batch: list[Row]) -> None:
    if batch:
        conn.execute(insert(table), batch)
        batch.clear()


def _columns(table: Table) -> list[Column[Any]]:
    """A counted key is left out: the database may have given the number to another row by the time of a restore."""
    return [column for column in table.columns if column is not table.autoincrement_column]


def _is_binary(column: Column[Any]) -> bool:
    return isinstance(column.type, LargeBinary)


def _as_stored(column: Column[Any]) -> Any:
    return type_coerce(column, Text) if isinstance(column.type, Json) else column


def _in_place(column: Column[Any], value: Any) -> Any:
    return Raw(value) if value is not None and isinstance(column.type, Json) else value


def _parse(line: Line, columns: list[Column[Any]]) -> Row:
    row: Row = {}
    for column in columns:
        raw = line.row.pop(column.name, None)
        if raw is None:  # The column was added after the archive was written.
            if column.server_default is None:
                row[column.name] = None if column.nullable else _kind(column)()
        elif raw == NULL and column.nullable:
            row[column.name] = None
        else:
            row[column.name] = raw if isinstance(column.type, Json) else msgspec.json.decode(raw, type=_kind(column))
    if line.row:
        raise damaged(f"its table {line.table!r} has the unknown column {min(line.row)!r}")
    return row


@cache
def _kind(column: Column[Any]) -> Any:
    return column.type.shape if isinstance(column.type, Json) else column.type.python_type


def _has_parents(conn: Connection, table: Table, row: Row, session_id: str) -> bool:
    for key in table.foreign_key_constraints:
        values = [(element.column, row.get(element.parent.name)) for element in key.elements]
        if any(value is None or (value == session_id and column is sessions.c.id) for column, value in values):
            continue
        if not conn.execute(select(1).where(*(column == value for column, value in values))).first():
            if key.ondelete != "SET NULL":
                return False
            row |= dict.fromkeys(key.column_keys)
    return True
