"""Keeping archives: as files beside SQLite, and in the database on PostgreSQL.

An archive exists once its row does. A file is on disk before that row, and stays until after it.
Content is passed around as an open file, so that the memory in use follows the largest row, not the archive.
"""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

from sqlalchemy import Connection, Table

from engine.archives import catalogue, exchange, folder, format, parts, viewer
from engine.archives.catalogue import Archive, Archives
from engine.archives.exchange import Packed
from engine.archives.viewer import WantsFile
from engine.base import disk
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.contacts import Identity, links
from engine.errors import Conflict, Unavailable
from engine.store import File, Store, file_pieces, files
from engine.store.tables.contacts import key_events

T = TypeVar("T")

SWEEP_SECONDS = 60


class Archiver(Service):
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store = store
        self._data_dir = data_dir
        self._in_files = not store.shared
        self._busy = asyncio.Lock()
        """Keeps a sweep from deleting a file whose row is yet to come, and bounds the memory in use."""

    async def start(self, tasks: Tasks) -> None:
        tasks.every(SWEEP_SECONDS, self._sweep_if_possible)

    async def archive(self, session_id: str) -> None:
        await asyncio.shield(self._archive(session_id))

    async def restore(self, session_id: str) -> None:
        async with self._busy:
            content, checksum = await self._open(session_id)
            with content:
                await self._store.write(exchange.bring_back, session_id, content, checksum)
        await self.sweep()

    async def remove(self, session_id: str) -> None:
        await self._store.write(exchange.remove, session_id)
        await self.sweep()

    async def describe(self, session_id: str, owner: str | None = None) -> Archive:
        """An agent's archive or, with `owner`, one of that account's archived chats."""
        return await self._store.read(catalogue.get, session_id, owner)

    async def find(
        self, text: str, limit: int, before: str | None, *, agent: str | None = None, owner: str | None = None
    ) -> Archives:
        """Search the titles of the agents' archives or, with `owner`, of that account's archived chats."""
        return await self._store.read(catalogue.find, owner, agent, text, limit, before)

    async def content(self, session_id: str) -> IO[bytes]:
        """The archive as an open file, which the caller closes."""
        async with self._busy:
            content, _ = await self._open(session_id)
            return content

    async def read(
        self, session_id: str, work: Callable[[Connection], T], wants_file: WantsFile = lambda file_id: False
    ) -> T:
        """Run a reading transaction on the archive. It finds no events, and only the wanted files' content."""
        async with self._busy:
            content, _ = await self._open(session_id)
            with content:
                return await asyncio.to_thread(viewer.read, session_id, content, work, wants_file)

    async def file(self, session_id: str, file_id: str) -> tuple[File | None, bytes | None]:
        def find(conn: Connection) -> tuple[File | None, bytes | None]:
            return files.of_session(conn, session_id, [file_id]).get(file_id), file_pieces.read(conn, file_id)

        return await self.read(session_id, find, lambda each: each == file_id)

    async def linked(self, session_id: str, table: Table) -> list[str]:
        with await self.content(session_id) as content:
            return await asyncio.to_thread(viewer.linked, content, table)

    async def key_events_opened_in(self, session_id: str) -> list[str]:
        """Their ids, which only the archive holds. A damaged archive names none, so that it blocks no erasure."""
        try:
            return await self.linked(session_id, key_events)
        except Conflict:
            return []

    async def key_events_of(self, identity: Identity) -> list[str]:
        """The ids of the key events that were opened in the identity's archived sessions."""
        archived = await self._store.read(links.archives_under, identity)
        return [each for session_id in archived for each in await self.key_events_opened_in(session_id)]

    async def sweep(self) -> None:
        """Delete the files whose row is gone or never came."""
        async with self._busy:
            for session_id in await self._store.read(exchange.loose_files):
                await asyncio.to_thread(folder.path(self._data_dir, session_id).unlink, missing_ok=True)
                await self._store.write(exchange.forget_file, session_id)

    async def _sweep_if_possible(self) -> None:
        with suppress(Unavailable):
            await self.sweep()

    async def _archive(self, session_id: str) -> None:
        async with self._busy:
            with self._scratch_file() as content:
                try:
                    fingerprint = await self._store.read(exchange.pack, session_id, content)
                    size, checksum = content.tell(), await asyncio.to_thread(_check, content)
                    if self._in_files:
                        await self._store.write(exchange.note_file, session_id)
                        await asyncio.to_thread(folder.save, self._data_dir, session_id, content, checksum)
                except OSError as error:
                    message = f"The archive cannot be written: {error.strerror}. Nothing was changed."
                    raise Unavailable("archive_not_written", message) from error
                packed = Packed(session_id, size, checksum, fingerprint)
                await self._store.write(exchange.put_away, packed, None if self._in_files else content)

    async def _open(self, session_id: str) -> tuple[IO[bytes], str]:
        """The archive's content, verified against its checksum, and that checksum."""
        with ExitStack() as unless_good:
            if self._in_files:
                checksum = await self._store.read(exchange.checksum_of, session_id)
                content = unless_good.enter_context(self._open_file(session_id))
            else:
                content = unless_good.enter_context(self._scratch_file())
                checksum = await self._store.read(_fetch, session_id, content)
            format.verify(await asyncio.to_thread(disk.checksum, content), checksum)
            unless_good.pop_all()
        return content, checksum

    def _open_file(self, session_id: str) -> IO[bytes]:
        path = folder.path(self._data_dir, session_id)
        try:
            return path.open("rb")
        except OSError as error:
            raise format.damaged(f"its file {folder.NAME}/{path.name} cannot be read ({error.strerror})") from None

    def _scratch_file(self) -> IO[bytes]:
        """A file without a name, so that a crash leaves nothing that an erasure would miss."""
        return SpooledTemporaryFile(parts.PART_BYTES, dir=str(self._data_dir) if self._in_files else None)


def _fetch(conn: Connection, session_id: str, into: IO[bytes]) -> str:
    parts.load(conn, session_id, into)
    return exchange.checksum_of(conn, session_id)


def _check(content: IO[bytes]) -> str:
    """Unpack the whole archive once, and give its checksum."""
    for _ in format.read(content):
        pass
    return disk.checksum(content)
