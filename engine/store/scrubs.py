"""The mark that deleted text may still be in the files. It is a row, so that they are scrubbed even after a crash."""

from sqlalchemy import Connection, delete, select

from engine.base.ids import new_id
from engine.store.interface import upsert
from engine.store.tables.config import installation

_NAME = "scrub_due"


def ask_for_one(conn: Connection) -> None:
    """Ask for a scrub, in the transaction that deletes. The mark's new value keeps a running scrub from clearing it."""
    row = {"value": new_id("scrub").encode()}
    statement = upsert(conn, installation).values(name=_NAME, **row)
    conn.execute(statement.on_conflict_do_update(index_elements=["name"], set_=row))


def due(conn: Connection) -> bytes | None:
    mark: bytes | None = conn.scalar(select(installation.c.value).filter_by(name=_NAME))
    return mark


def done(conn: Connection, mark: bytes) -> None:
    conn.execute(delete(installation).filter_by(name=_NAME, value=mark))
