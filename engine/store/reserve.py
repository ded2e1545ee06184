"""Space that is held back on SQLite's disk, because even deleting has to write."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

LARGEST = 64 * 2**20
LARGEST_SHARE = 8
"""The reserve takes at most the disk's size divided by this."""


@dataclass
class _Permit:
    holds: bool = True


_permit: ContextVar[_Permit | None] = ContextVar("reserve", default=None)


@contextmanager
def allowed() -> Iterator[None]:
    """Lets the block's writes use the reserve. A task that the block starts may do so only until the block ends."""
    token = _permit.set(permit := _Permit())
    try:
        yield
    finally:
        permit.holds = False
        _permit.reset(token)


def is_allowed() -> bool:
    return bool((permit := _permit.get()) and permit.holds)


class Reserve:
    """A file without a name, so that no copy of the folder includes it and no crash leaves it behind."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115  # `close` closes it.
        self.size = min(LARGEST, shutil.disk_usage(folder).total // LARGEST_SHARE)

    @property
    def held(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def fill(self) -> None:
        """Take as much of what is missing as the disk has."""
        if (missing := min(self.size - self.held, shutil.disk_usage(self._folder).free)) > 0:
            with suppress(OSError):  # Another program was quicker.
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(self._file.fileno(), self.held, missing)
                else:
                    os.pwrite(self._file.fileno(), bytes(missing), self.held)

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Free the reserve for the block only, so that whatever has filled the disk does not take it too."""
        self._file.truncate(0)
        try:
            yield
        finally:
            self.fill()

    def close(self) -> None:
        self._file.close()
