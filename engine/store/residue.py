"""Wipes the copies of rows that SQLite leaves in its file, a slice at a time, so that no write waits long.

`secure_delete` zeroes deleted rows and free pages. But a rebalanced page keeps copies of the rows that moved, in the
unallocated space between its cell pointers and its cells, and they outlive their row. SQLite never reads that space,
so a crash in the middle of wiping it harms nothing. Its own remedy, VACUUM, holds all writes while it copies the file.
See "B-tree Pages" in https://www.sqlite.org/fileformat.html.
"""

import os
import sqlite3
import struct
from pathlib import Path
from typing import BinaryIO

SLICE_BYTES = 4 * 2**20
READER_WAIT_MS = 50

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a b-tree page. Every other page begins with a page number."""
_MOST_PAGES = 2 << 24
"""From here on, a page number can begin with one of those bytes."""


def wipe(raw: sqlite3.Connection, file: BinaryIO, start: int) -> int | None:
    """Wipe from this byte on. Gives the next slice's start, `start` if a reader was in the way, or None at the end."""
    if _pragma(raw, "auto_vacuum") or _pragma(raw, "page_count") >= _MOST_PAGES:  # The first adds a kind of page.
        raw.execute("VACUUM")
        if _pragma(raw, "wal_checkpoint(TRUNCATE)"):
            raise sqlite3.OperationalError("A reader kept the write-ahead log from being emptied.")
        return None
    usual_wait = _pragma(raw, "busy_timeout")
    _pragma(raw, f"busy_timeout={READER_WAIT_MS}")
    try:
        _pragma(raw, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(raw, f"busy_timeout={usual_wait}")
    raw.execute("BEGIN IMMEDIATE")
    try:
        # With the write lock held and the log empty, the file is the whole database, and no process can change it.
        if Path(f"{file.name}-wal").stat().st_size:
            return start
        is_whole = _wipe_slice(file.fileno(), start, _pragma(raw, "page_size"))
    finally:
        raw.rollback()
        raw.execute("PRAGMA shrink_memory")  # Or a page in the cache would be written back as it was.
    return start + SLICE_BYTES if is_whole else None


def _wipe_slice(descriptor: int, start: int, page_size: int) -> bool:
    pages, blank = os.pread(descriptor, SLICE_BYTES, start), memoryview(bytes(page_size))
    for page in range(0, len(pages), page_size):
        if header := _HEADER_BYTES.get(pages[page]):
            cells, content = struct.unpack_from(">HH", pages, page + 3)
            begin, end = page + header + 2 * cells, page + (content or 65536)
            if begin < end <= page + page_size and not pages.startswith(blank[: end - begin], begin):
                os.pwrite(descriptor, blank[: end - begin], start + begin)
    os.fsync(descriptor)
    return len(pages) == SLICE_BYTES


def _pragma(raw: sqlite3.Connection, pragma: str) -> int:
    return int(raw.execute(f"PRAGMA {pragma}").fetchall()[0][0])
