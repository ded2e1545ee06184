"""Files that only their owner can read, and that outlast a power cut."""

import hashlib
import os
from pathlib import Path
from typing import IO, Any


def create_private(path: Path) -> IO[bytes]:
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))


def put_in_place(draft: Path, path: Path) -> None:
    """Rename, so that after a power cut `path` is either as it was or whole."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    """Put a file's content or a folder's names on the disk.

    Never for an open SQLite database, whose locks it would drop.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum(file: Any) -> str:
    """The SHA-256 of a binary file, which is left at its start."""
    file.seek(0)
    found = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return found
