"""Brings a database up to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

import migrations
from engine.errors import StartError

FOLDER = Path(migrations.__file__).parent


def migrate(conn: Connection) -> None:
    """Apply the missing migrations inside the caller's transaction."""
    if _applied(conn) == set(revisions()[-1:]):
        return  # Loading Alembic takes a quarter of the start, and 12 MB for good.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    try:
        command.upgrade(config, "heads")
    except CommandError as error:
        raise StartError(f"it was written by a newer release of Stellwerk ({error}).") from None


def revisions() -> list[str]:
    """Oldest first. A migration's file name begins with its revision."""
    return sorted(path.name.partition("_")[0] for path in FOLDER.glob("versions/[0-9]*.py"))


def _applied(conn: Connection) -> set[str]:
    if not inspect(conn).has_table("alembic_version"):
        return set()
    return set(conn.scalars(text("SELECT version_num FROM alembic_version")))
