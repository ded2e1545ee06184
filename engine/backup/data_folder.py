"""Reading a data folder from outside the server."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from engine.archives import folder
from engine.base import disk
from engine.errors import StartError
from engine.store.key_file import KEY_CHECK

ARCHIVES = folder.NAME


class BadArchive(StartError):
    pass


def read_only(database: Path) -> sqlite3.Connection:
    if not database.is_file():
        raise StartError(f"There is no database at {database}. Run this where the server runs, with its settings.")
    return sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True, timeout=60)


def key_check(database: Path) -> bytes:
    with closing(read_only(database)) as conn:
        row = conn.execute("SELECT value FROM installation WHERE name = ?", [KEY_CHECK]).fetchone()
    if not row:
        raise StartError("No server has run on this database yet.")
    return bytes(row[0])


def verify(database: Path) -> None:
    with closing(read_only(database)) as conn:
        if (verdict := conn.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise StartError(f"The database is damaged: {verdict}")


def archive_checksums(database: Path) -> dict[str, str]:
    """Each archive's checksum, by its id."""
    with closing(read_only(database)) as conn:
        return dict(conn.execute("SELECT id, digest FROM archives"))


def open_archive(data_dir: Path, archive_id: str, checksum: str) -> IO[bytes]:
    path = folder.path(data_dir, archive_id)
    with suppress(FileNotFoundError):
        file = path.open("rb")
        if disk.checksum(file) == checksum:
            return file
        file.close()
    raise BadArchive(f"The archive {path} is missing or damaged. Put it back, or delete it in the console.")
