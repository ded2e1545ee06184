"""Wipes the copies of rows that SQLite leaves in its file, a slice at a time, so that no write waits long.

`secure_delete` zeroes deleted rows and free pages. But a rebalanced page keeps copies of the rows that moved, in the
unallocated region between its cell pointers and its cells, and they outlive their row. SQLite's own remedy, VACUUM,
holds all writes while it copies the whole file, attachments and all.

Why it is safe to write to the file, by https://www.sqlite.org/fileformat.html, psow.html and howtocorrupt.html:

- With the write lock held and the log empty, the file is the whole database, and no process can change it.
- Only unallocated regions and free pages are written. Nothing reads them, so a reader or a backup sees the same rows
  throughout, and a page is as good after a kill halfway as before.
- A power cut changes no byte outside the range being written. SQLite relies on that too ("powersafe overwrite").
- Closing any descriptor of the file would drop SQLite's locks, so the store keeps ours open to its end.
"""

import ctypes
import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

SLICE_PAGES = 1024
READER_WAIT_MS = 50

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a b-tree page. Every other page in use begins with a page number."""
_MOST_PAGES = 2 << 24
"""From here on, a page number can begin with one of those bytes."""
_LOG_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24
_FIRST_TRUNK_AT = 32
"""Where the file's header names the first page of the list of free pages."""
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
        if _pragma(raw, "auto_vacuum") or _pragma(raw, "page_count") >= _MOST_PAGES:  # The first adds a kind of page.
            _vacuum(raw)
            return True
        if self._usual_checkpoint is None:  # Until `end`, the log must keep every page that is written.
            self._usual_checkpoint = _pragma(raw, "wal_autocheckpoint")
            _pragma(raw, "wal_autocheckpoint=0")
        page_size = _pragma(raw, "page_size")
        self._rewritten.update(page for page in self._logged_pages(page_size) if 0 < page <= self.pages_done)
        _try_to_empty_log(raw)
        with _write_lock(raw):
            if self._log.stat().st_size:
                return False
            page_count = _pragma(raw, "page_count")
            last = min(self.pages_done + SLICE_PAGES, page_count)
            for page in self._rewritten:
                self._wipe_pages(page, page, page_size)
            self._wipe_pages(self.pages_done + 1, last, page_size)
            if last == page_count:
                _wipe_free_pages(self._descriptor, page_size)
            os.fsync(self._descriptor)
        self._rewritten.clear()
        self.pages_done = last
        return last == page_count

    def end(self, raw: sqlite3.Connection) -> None:
        if self._usual_checkpoint is not None:
            _pragma(raw, f"wal_autocheckpoint={self._usual_checkpoint}")

    def _logged_pages(self, page_size: int) -> Iterator[int]:
        """Each frame of the log begins with its page's number. SQLite holds no lock on this file."""
        with self._log.open("rb", buffering=2**20) as log:
            log.seek(_LOG_HEADER_BYTES)
            while frame := log.read(_FRAME_HEADER_BYTES + page_size):
                yield int.from_bytes(frame[:4])

    def _wipe_pages(self, first: int, last: int, page_size: int) -> None:
        """Pages are counted from 1."""
        start = (first - 1) * page_size
        pages = os.pread(self._descriptor, max(last * page_size - start, 0), start)
        for page in range(0, len(pages), page_size):
            if header := _HEADER_BYTES.get(pages[page]):
                cells, content = struct.unpack_from(">HH", pages, page + 3)
                begin, end = page + header + 2 * cells, page + (content or 65536)
                if begin < end <= page + page_size and pages[begin:end] != (blank := bytes(end - begin)):
                    os.pwrite(self._descriptor, blank, start + begin)


def shrink_log(raw: sqlite3.Connection) -> None:
    if not _is_being_wiped(raw):
        _try_to_empty_log(raw)


def give_back(raw: sqlite3.Connection, file: BinaryIO) -> None:
    """Return the room of the log and of the free pages to the disk, unless a reader or a wipe is in the way."""
    shrink_log(raw)
    with _write_lock(raw):
        if not (Path(f"{file.name}-wal").stat().st_size or _pragma(raw, "auto_vacuum")):
            _wipe_free_pages(file.fileno(), _pragma(raw, "page_size"))


def _is_being_wiped(raw: sqlite3.Connection) -> bool:
    return not _pragma(raw, "wal_autocheckpoint")


def _wipe_free_pages(descriptor: int, page_size: int) -> None:
    """Each trunk page holds the next one's number, a count, and so many numbers of pages that hold nothing."""
    trunk, free = int.from_bytes(os.pread(descriptor, 4, _FIRST_TRUNK_AT)), list[int]()
    while trunk:
        start = (trunk - 1) * page_size
        page = os.pread(descriptor, page_size, start)
        trunk, count = struct.unpack_from(">II", page)
        free += struct.unpack_from(f">{count}I", page, 8)
        _zero(descriptor, start + 8 + 4 * count, page_size - 8 - 4 * count)
    for _, places in groupby(enumerate(sorted(free)), lambda each: each[1] - each[0]):
        run = [number for _, number in places]
        start, length = (run[0] - 1) * page_size, len(run) * page_size
        if not _fallocate or _fallocate(descriptor, _PUNCH_HOLE, ctypes.c_int64(start), ctypes.c_int64(length)):
            for number in run:  # This file system takes no room back.
                _zero(descriptor, (number - 1) * page_size, page_size)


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
