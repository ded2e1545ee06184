"""Wipes the copies of rows that SQLite leaves in its file, a slice at a time, so that no write waits long.

`secure_delete` zeroes deleted rows and free pages. But a rebalanced page keeps copies of the rows that moved, in the
unallocated region between its cell pointers and its cells, and they outlive their row. SQLite's own remedy, VACUUM,
holds all writes while it copies the whole file, attachments and all.

Why it is safe to write to the file, by https://www.sqlite.org/fileformat.html, psow.html and howtocorrupt.html:

- With the write lock held and the log empty, the file is the whole database, and no process can change it.
- Only unallocated regions and free pages are written. Nothing reads them, so a reader or a backup sees the same rows
  throughout, and a page is as good after a kill halfway as before.
- `file_format.py` finds them, and refuses a file whose form it does not know. That file is left to VACUUM.
- A power cut changes no byte outside the range being written. SQLite relies on that too ("powersafe overwrite").
- Closing any descriptor of the file would drop SQLite's locks, so the store keeps ours open to its end.
"""

import ctypes
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

from engine.store.file_format import Layout, UnknownForm, leftover

SLICE_PAGES = 1024
READER_WAIT_MS = 50

_LOG_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24
_PUNCH_HOLE = 3
"""Linux's FALLOC_FL_PUNCH_HOLE with FALLOC_FL_KEEP_SIZE."""
_fallocate = getattr(ctypes.CDLL(None), "fallocate64", None)


class Wipe:
    """One pass over the file. Its methods are for the store's only writing connection, between transactions."""

    def __init__(self, file: BinaryIO) -> None:
        self.pages_done = 0
        self._descriptor = file.fileno()
        self._log = Path(f"{file.name}-wal")
        self._rewritten: set[int] = set()
        """SQLite swaps whole pages when it rebalances, so residue can move to a page that the pass has left behind."""
        self._usual_checkpoint: int | None = None

    def step(self, raw: sqlite3.Connection) -> bool:
        """Wipe the next slice, unless a reader is in the way. Tells whether the whole file is done."""
        if self._usual_checkpoint is None:  # Until `end`, the log must keep every page that is written.
            self._usual_checkpoint = _pragma(raw, "wal_autocheckpoint")
            _pragma(raw, "wal_autocheckpoint=0")
        logged = self._logged_pages(_pragma(raw, "page_size"))
        self._rewritten.update(page for page in logged if page <= self.pages_done)
        _try_to_empty_log(raw)
        try:
            with _write_lock(raw):
                return not self._log.stat().st_size and self._wipe_slice(Layout.read(self._descriptor))
        except UnknownForm:
            _vacuum(raw)
            return True

    def end(self, raw: sqlite3.Connection) -> None:
        if self._usual_checkpoint is not None:
            _pragma(raw, f"wal_autocheckpoint={self._usual_checkpoint}")

    def _logged_pages(self, page_size: int) -> Iterator[int]:
        """Each frame of the log begins with its page's number. SQLite holds no lock on this file."""
        with self._log.open("rb", buffering=2**20) as log:
            log.seek(_LOG_HEADER_BYTES)
            while frame := log.read(_FRAME_HEADER_BYTES + page_size):
                yield int.from_bytes(frame[:4])

    def _wipe_slice(self, layout: Layout) -> bool:
        last = min(self.pages_done + SLICE_PAGES, layout.page_count)
        if last == layout.page_count:
            _wipe_free_pages(self._descriptor, layout)
        for number in filter(layout.can_hold_rows, [*self._rewritten, *range(self.pages_done + 1, last + 1)]):
            start = layout.start_of(number)
            page = os.pread(self._descriptor, layout.page_size, start)
            if len(page) == layout.page_size and (region := leftover(page)):
                os.pwrite(self._descriptor, bytes(len(region)), start + region.start)
        os.fsync(self._descriptor)
        self._rewritten.clear()
        self.pages_done = last
        return last == layout.page_count


def shrink_log(raw: sqlite3.Connection) -> None:
    """Does nothing during a wipe, which learns from the log which pages were written."""
    if not _is_being_wiped(raw):
        _try_to_empty_log(raw)


def release_free_space(raw: sqlite3.Connection, file: BinaryIO) -> None:
    """Return the space of the log and of the free pages to the disk, unless a reader or a wipe is in the way."""
    shrink_log(raw)
    with suppress(UnknownForm), _write_lock(raw):
        if not Path(f"{file.name}-wal").stat().st_size:
            _wipe_free_pages(file.fileno(), Layout.read(file.fileno()))


def _is_being_wiped(raw: sqlite3.Connection) -> bool:
    return not _pragma(raw, "wal_autocheckpoint")


def _wipe_free_pages(descriptor: int, layout: Layout) -> None:
    """Punches a hole for each run of neighbouring leaves, or zeroes them where the file system has no holes."""
    free = layout.free_list(descriptor)
    for end in free.trunk_ends:
        _zero(descriptor, end.start, len(end))
    for _, places in groupby(enumerate(free.leaves), lambda each: each[1] - each[0]):
        run = [number for _, number in places]
        start, length = layout.start_of(run[0]), len(run) * layout.page_size
        if not _fallocate or _fallocate(descriptor, _PUNCH_HOLE, ctypes.c_int64(start), ctypes.c_int64(length)):
            for number in run:
                _zero(descriptor, layout.start_of(number), layout.page_size)


def _zero(descriptor: int, start: int, length: int) -> None:
    if os.pread(descriptor, length, start).strip(b"\0"):
        os.pwrite(descriptor, bytes(length), start)


@contextmanager
def _write_lock(raw: sqlite3.Connection) -> Iterator[None]:
    raw.execute("BEGIN IMMEDIATE")
    try:
        yield
    finally:
        raw.rollback()
        raw.execute("PRAGMA shrink_memory")  # Or a page in the cache would be written back as it was.


def _try_to_empty_log(raw: sqlite3.Connection) -> None:
    usual_wait = _pragma(raw, "busy_timeout")
    _pragma(raw, f"busy_timeout={READER_WAIT_MS}")
    try:
        _pragma(raw, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(raw, f"busy_timeout={usual_wait}")


def _vacuum(raw: sqlite3.Connection) -> None:
    raw.execute("VACUUM")
    if _pragma(raw, "wal_checkpoint(TRUNCATE)"):
        raise sqlite3.OperationalError("A reader kept the write-ahead log from being emptied.")


def _pragma(raw: sqlite3.Connection, pragma: str) -> int:
    return int(raw.execute(f"PRAGMA {pragma}").fetchall()[0][0])
