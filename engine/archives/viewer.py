"""Reading an archive without restoring it.

Its rows go into a temporary database, so that the code that reads live sessions reads archived ones too.
"""

import sqlite3
from collections.abc import Callable, Iterator
from typing import IO, TypeVar

import msgspec
from sqlalchemy import Connection, Table, create_engine

from engine.archives import format, rows
from engine.archives.format import Line
from engine.store.tables import whole_schema
from engine.store.tables.files import files
from engine.store.tables.sessions import events

T = TypeVar("T")

WantsFile = Callable[[str], bool]
"""Takes a file's id, and tells whether its content is needed."""


def read(session_id: str, content: IO[bytes], work: Callable[[Connection], T], wants_file: WantsFile) -> T:
    # Without a name, SQLite keeps what outgrows its cache in a file that it has already unlinked.
    database = create_engine("sqlite://", creator=lambda: sqlite3.connect(""))
    try:
        with database.connect() as conn:
            whole_schema().create_all(conn, checkfirst=False)
            rows.load(conn, session_id, _needed(format.read(content), wants_file), check_parents=False)
            return work(conn)
    finally:
        database.dispose()


def linked(content: IO[bytes], table: Table) -> list[str]:
    """The ids of the rows that named the session, and stayed in this table."""
    lines = (line for line in format.read(content) if line.link and line.table == table.name)
    return [msgspec.json.decode(line.row["id"]) for line in lines]


def _needed(lines: Iterator[Line], wants_file: WantsFile) -> Iterator[Line]:
    for line in lines:
        if line.table == files.name and not wants_file(msgspec.json.decode(line.row["id"])):
            line.row |= {"content": rows.NULL, "converted": rows.NULL}
        if line.table != events.name:
            yield line
