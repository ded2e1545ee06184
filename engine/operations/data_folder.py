"""Reading a data folder from outside the server."""

import sqlite3
from contextlib import closing
from pathlib import Path

from engine.archives.shelf import SUFFIX
from engine.errors import StartError
from engine.ids import digest
from engine.key_file import KEY_CHECK

DATABASE = "stellwerk.db"
ARCHIVES = "archives"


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


def archives_in_files(database: Path) -> dict[str, str]:
    """Each one's checksum, by its session's id."""
    with closing(read_only(database)) as conn:
        return dict(conn.execute("SELECT id, digest FROM archives WHERE content IS NULL"))


def archive_path(data_dir: Path, session_id: str) -> Path:
    return data_dir / ARCHIVES / f"{session_id}{SUFFIX}"


def archive(data_dir: Path, session_id: str, checksum: str) -> bytes:
    path = archive_path(data_dir, session_id)
    try:
        if digest(content := path.read_bytes()) == checksum:
            return content
    except FileNotFoundError:
        pass
    raise BadArchive(f"The archive {path} is missing or damaged. Put it back, or delete it in the console.")
