"""Watches the free space on SQLite's disk, and wins space back when it has run out."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from engine.store import residue
from engine.store.interface import Space, outage
from engine.store.reserve import Reserve

LEAST_FREE = 2**20
"""With less than this beside the reserve, the disk counts as full."""
LARGEST_IDLE_LOG = 16 * 2**20


class DiskSpace:
    """Only `space` and `is_full` may be called from outside the store's writing thread."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._folder = Path(file.name).parent
        self._log = Path(f"{file.name}-wal")
        self._reserve: Reserve | None = None
        self.ran_out = False
        """While this is set, only the writes that may use the reserve are tried."""

    def space(self) -> Space:
        usage = shutil.disk_usage(self._folder)
        return Space(usage.free, usage.total)

    def is_full(self) -> bool:
        return self.ran_out or self.space().free < LEAST_FREE

    def keep_reserve(self, raw: sqlite3.Connection) -> None:
        self._reserve = self._reserve or Reserve(self._folder)
        self.reclaim(raw)

    def reclaim(self, raw: sqlite3.Connection) -> None:
        """Shrink a log that a burst has blown up, give back what was deleted, and see whether that is enough."""
        with suppress(sqlite3.Error, OSError):  # The next call tries again.
            if self.ran_out and self._log.stat().st_size:
                with self._lent():
                    residue.release_free_space(raw, self._file)
            elif self._log.stat().st_size > LARGEST_IDLE_LOG:
                residue.shrink_log(raw)
        with suppress(OSError):
            if self._reserve:
                self._reserve.fill()
            self.ran_out = self.space().free < LEAST_FREE

    def require_for_log(self) -> None:
        """Refuse a commit if the disk could not take the log's pages into the database, which emptying it needs."""
        if self._reserve and (lacking := self._log.stat().st_size - self._reserve.size // 2) > 0:  # noqa: SIM102
            if lacking > self.space().free:
                raise outage(None, "disk_full")

    @contextmanager
    def on_reserve(self, raw: sqlite3.Connection) -> Iterator[None]:
        """Zeroing freed pages through the log would take as much room as they free, so `reclaim` wipes them."""
        raw.execute("PRAGMA secure_delete=FAST")
        try:
            with self._lent():
                yield
        finally:
            raw.execute("PRAGMA secure_delete=ON")

    def close(self) -> None:
        if self._reserve:
            self._reserve.close()

    @contextmanager
    def _lent(self) -> Iterator[None]:
        with self._reserve.lent() if self._reserve else nullcontext():
            yield
