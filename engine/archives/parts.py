"""An archive's content in PostgreSQL, cut into rows so that nobody needs to hold all of it."""

from collections.abc import Iterator
from itertools import count
from typing import IO

from sqlalchemy import Connection, func, insert, select

from engine.archives import format
from engine.base.ids import digest
from engine.store.tables.archives import archive_parts

PART_BYTES = 2**20

_INSERT = insert(archive_parts).returning(func.encode(func.sha256(archive_parts.c.content), "hex"))


def cut(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each part of the file with its place."""
    file.seek(0)
    return enumerate(iter(lambda: file.read(PART_BYTES), b""))


def save(conn: Connection, archive_id: str, file: IO[bytes]) -> None:
    for place, content in cut(file):
        stored = conn.execute(_INSERT, {"archive_id": archive_id, "place": place, "content": content}).scalar_one()
        format.verify(stored, digest(content))


def load(conn: Connection, archive_id: str, into: IO[bytes]) -> None:
    for place in count():
        if not (content := conn.scalar(select(archive_parts.c.content).filter_by(archive_id=archive_id, place=place))):
            return
        into.write(content)
