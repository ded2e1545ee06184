"""Files that a visitor uploaded and has not sent."""

from typing import Any

from sqlalchemy import Connection, Row, delete

from engine.base.ids import key_before_closing
from engine.store.tables.files import files


def forget(conn: Connection, session: Row[Any]) -> None:
    key = key_before_closing(session.key)
    conn.execute(
        delete(files).where(files.c.session_id.is_(None), files.c.uploader == f"channel:{session.channel}:{key}")
    )
