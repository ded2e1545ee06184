"""Content that comes from or goes to a network, at the other side's pace. It waits on disk, and not in memory."""

import asyncio
import errno
import hashlib
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Protocol, TypeVar

from engine.base.byte_queue import SMALL, ByteQueue
from engine.errors import Unavailable
from engine.store.interface import outage

T = TypeVar("T")

MOST_IN_MEMORY = 40 * 2**20
"""The bytes that one queue may hold in memory at once. Content that is larger is worked on alone."""
MOST_ON_DISK = 4 * 2**30
MODEST_SHARE = 64 * 2**20
"""The second half of the room on disk is kept for owners who have no more than this. The others also leave half
of what the disk has free, since the database may be on it."""


class Counts(Protocol):
    """Is told how much of a content has come, and may refuse more by raising."""

    async def reach(self, size: int) -> None: ...

    async def settle(self, size: int) -> None: ...


class Spools:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder the system's is used. The files have no names, so that no crash leaves one behind."""
        self._folder = folder
        self._thread = ThreadPoolExecutor(1, "spools")
        self._on_disk = Counter[str]()
        self._queues = defaultdict[str, ByteQueue](lambda: ByteQueue(MOST_IN_MEMORY))
        self.one_piece = ByteQueue(0)

    def in_memory(self, size: int, queue: str = "") -> AbstractAsyncContextManager[None]:
        """Wait for the right to hold so many bytes. Work that takes long has a `queue` of its own."""
        return self._queues[queue].turn(size)

    def new_file(self) -> IO[bytes]:
        return TemporaryFile(dir=self._folder)

    def count(self, owner: str, size: int) -> None:
        total, own = self._on_disk.total() + size, self._on_disk[owner] + size
        if size > 0 and total > (MOST_ON_DISK if own <= MODEST_SHARE else self._room() // 2):
            raise Unavailable("overloaded", "Too many files are on their way. Try again shortly.", retry_after=10)
        self._on_disk[owner] = own
        if not own:
            del self._on_disk[owner]

    def _room(self) -> int:
        return min(MOST_ON_DISK, self._on_disk.total() + shutil.disk_usage(self._folder or gettempdir()).free)

    async def run(self, work: Callable[[], T]) -> T:
        """One thread does all the work on the files, so a file is closed only after its last write."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except OSError as error:
            if error.errno == errno.ENOSPC and self._folder:
                raise outage(error, "disk_full") from error
            message = f"The server cannot keep a file on its disk: {error.strerror}."
            raise Unavailable("store_unavailable", message) from error

    def run_later(self, work: Callable[[], None]) -> None:
        self._thread.submit(work)


class Spool:
    """A temporary file for one body or download. It is first written, then read, and must be closed."""

    def __init__(self, spools: Spools, owner: str) -> None:
        self.size = 0
        self._spools = spools
        self._owner = owner
        self._file: IO[bytes] | None = None
        self._counted = 0
        self._unwritten: list[bytes] = []

    async def write(self, chunk: bytes) -> None:
        self._unwritten.append(chunk)
        self.size += len(chunk)
        if self.size - self._counted > SMALL:
            self._spools.count(self._owner, self.size - self._counted)
            self._counted = self.size
            await self._spools.run(self._flush)

    async def fill(self, chunks: AsyncIterator[bytes], meter: Counts | None = None) -> None:
        async for chunk in chunks:
            await self.write(chunk)
            if meter:
                await meter.reach(self.size)
        if meter:
            await meter.settle(self.size)

    async def read(self, start: int = 0, length: int | None = None) -> bytes:
        end = self.size if length is None else start + length
        if not self._counted:
            return b"".join(self._unwritten)[start:end]
        return await self._spools.run(lambda: os.pread(self._flush().fileno(), end - start, start))

    async def digest(self) -> str:
        found = hashlib.sha256()
        for start in range(0, self.size, 4 * SMALL):
            found.update(await self.read(start, 4 * SMALL))
        return found.hexdigest()

    @asynccontextmanager
    async def piece(self, start: int, length: int) -> AsyncIterator[bytes]:
        """A piece to store. All contents take turns, or a commit would grow with their number and hold up others."""
        length = min(length, self.size - start)
        async with self._spools.one_piece.turn(length):
            yield await self.read(start, length)

    def close(self) -> None:
        if self._counted:
            self._spools.count(self._owner, -self._counted)
            self._counted = 0
            self._spools.run_later(self._close_file)

    def _flush(self) -> IO[bytes]:
        self._file = self._file or self._spools.new_file()
        self._file.writelines(self._unwritten)
        self._file.flush()
        self._unwritten.clear()
        return self._file

    def _close_file(self) -> None:
        if self._file:
            with suppress(OSError):  # On a full disk it fails to write its buffer, and is closed all the same.
                self._file.close()
