"""A private folder for unfinished work. It holds conversations in the clear, so it must never be left behind."""

import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from engine.errors import StartError

PREFIX = ".stellwerk-unfinished-"
_LOCK = "in-use.lock"


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """The folder is made in `parent`, so that it lies on the disk where the result will be."""
    if not parent.is_dir():
        raise StartError(f"There is no folder {parent}.")
    remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    # This process removes the folder when its input ends, which even SIGKILL brings about.
    remover = ["/bin/sh", "-c", 'trap "" HUP INT TERM; read _; command -p rm -rf -- "$0"', str(folder.absolute())]
    with subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True), FileLock(folder / _LOCK):
        try:
            yield folder
        except sqlite3.Error as error:
            raise StartError(f"The database cannot be copied: {error}.") from None


def remove_abandoned(parent: Path) -> None:
    """Remove what a power cut or the end of a container has left.

    An empty folder stays: it may be about to be locked.
    """
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            if not folder.is_symlink() and any(path.name != _LOCK for path in folder.iterdir()):
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
