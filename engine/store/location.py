"""Where the database is, and which kind of store opens it."""

from pathlib import Path

from engine.errors import StartError
from engine.store.interface import Store

DATABASE_FILE = "stellwerk.db"
"""The name of SQLite's file, in the data folder and in a backup."""


def locate(data_dir: Path, url: str | None = None) -> Path | str:
    """SQLite's file, or PostgreSQL's URL."""
    scheme, _, rest = (url or "").partition("://")
    if scheme.partition("+")[0] in ("postgres", "postgresql"):
        return f"postgresql://{rest}"
    if url and not (scheme.partition("+")[0] == "sqlite" and rest[1:]):
        raise StartError("STELLWERK_DATABASE_URL must begin with postgresql:// or sqlite:///.")
    return Path(rest[1:]) if url else data_dir / DATABASE_FILE


async def open_store(data_dir: Path, url: str | None = None) -> Store:
    """Open the database and bring its schema up to date."""
    if isinstance(place := locate(data_dir, url), str):
        from engine.store.postgres import PostgresStore

        return await PostgresStore.open(place)
    from engine.store.sqlite import SqliteStore

    return SqliteStore(place)
