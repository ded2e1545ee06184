"""Keeping archives: as files beside SQLite, and in the database on PostgreSQL.

An archive exists once its row does. A file is on disk before that row, and stays until after it.
"""

import asyncio
import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, create_engine, delete, select

from engine import files
from engine.archives import format, moving, rows
from engine.archives.format import Line
from engine.errors import Unavailable
from engine.files import File
from engine.ids import digest
from engine.store import Store
from engine.tables import whole_schema
from engine.tables.archives import archives

T = TypeVar("T")

SUFFIX = ".json.zst"


class Shelf:
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store = store
        self._folder = data_dir / "archives"
        self._busy = asyncio.Lock()
        """Keeps a sweep from a file whose row is yet to come, and bounds the memory in use."""

    async def archive(self, session_id: str) -> None:
        await asyncio.shield(self._archive(session_id))

    async def restore(self, session_id: str) -> None:
        async with self._busy:
            await self._store.write(moving.bring_back, session_id, *await self._fetch(session_id))
        await self.sweep()

    async def remove(self, session_id: str) -> None:
        await self._store.write(lambda conn: conn.execute(delete(archives).where(archives.c.id == session_id)))
        await self.sweep()

    async def content(self, session_id: str) -> bytes:
        async with self._busy:
            return (await self._fetch(session_id))[0]

    async def read(self, session_id: str, work: Callable[[Connection], T], file_id: str | None = None) -> T:
        """Run a reading transaction on the archive. It finds no events, and no file's content but that of `file_id`."""
        async with self._busy:
            content, _ = await self._fetch(session_id)
            return await asyncio.to_thread(_read_unpacked, session_id, content, work, file_id)

    async def file(self, session_id: str, file_id: str) -> tuple[File | None, bytes | None]:
        def find(conn: Connection) -> tuple[File | None, bytes | None]:
            return files.of_session(conn, session_id, [file_id]).get(file_id), files.content(conn, file_id)

        return await self.read(session_id, find, file_id)

    async def sweep(self) -> None:
        """Delete the files whose row is gone or never came."""
        async with self._busy:
            for session_id in await self._store.read(moving.loose_files):
                await asyncio.to_thread(self._path(session_id).unlink, missing_ok=True)
                await self._store.write(moving.forget_file, session_id)

    async def _archive(self, session_id: str) -> None:
        async with self._busy:
            packed, in_file = await self._store.read(moving.pack, session_id), not self._store.shared
            checksum = await asyncio.to_thread(_check, packed.content)
            if in_file:
                await self._store.write(moving.note_file, session_id)
                try:
                    await asyncio.to_thread(_write_durably, self._path(session_id), packed.content, checksum)
                except OSError as error:
                    message = f"The archive cannot be written: {error.strerror}. Nothing was changed."
                    raise Unavailable("archive_not_written", message) from error
            await self._store.write(moving.put_away, packed, checksum, in_file=in_file)

    async def _fetch(self, session_id: str) -> tuple[bytes, str]:
        query = select(archives.c.content, archives.c.digest).where(archives.c.id == session_id)
        if not (row := await self._store.read(lambda conn: conn.execute(query).first())):
            raise moving.missing()
        try:
            content = await asyncio.to_thread(self._path(session_id).read_bytes) if row.content is None else row.content
        except OSError as error:
            raise format.damaged(f"its file archives/{session_id}{SUFFIX} cannot be read ({error.strerror})") from None
        moving.verify(await asyncio.to_thread(digest, content), row.digest)
        return content, row.digest

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{session_id}{SUFFIX}"


def _check(content: bytes) -> str:
    """Unpack all of it once, and give its checksum."""
    for _ in format.read(content):
        pass
    return digest(content)


def _write_durably(path: Path, content: bytes, checksum: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    for folder in (path.parent, path.parent.parent):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    with path.open("rb") as written:
        moving.verify(hashlib.file_digest(written, "sha256").hexdigest(), checksum)


def _read_unpacked(session_id: str, content: bytes, work: Callable[[Connection], T], file_id: str | None) -> T:
    """The rows go into a database in memory, so that the code that reads live sessions reads archived ones too."""

    def wanted() -> Iterator[Line]:
        for line in format.read(content):
            if line.table == "files" and bytes(line.row["id"]) != quoted:
                line.row |= {"content": rows.NULL, "converted": rows.NULL}
            if line.table != "events":
                yield line

    quoted, database = f'"{file_id}"'.encode(), create_engine("sqlite://")
    try:
        with database.connect() as conn:
            whole_schema().create_all(conn, checkfirst=False)
            rows.load(conn, session_id, wanted(), check_parents=False)
            return work(conn)
    finally:
        database.dispose()
