"""Where a session's running reply is being shown on its platform, so that the reply can take that place."""

from typing import Any

from sqlalchemy import Connection, select

from engine.store import upsert
from engine.store.tables.sessions import previews


def keep(conn: Connection, session_id: str, reply_id: str, state: dict[str, Any] | None) -> None:
    row = {"reply_id": reply_id, "state": state}
    statement = upsert(conn, previews).values(session_id=session_id, **row)
    conn.execute(statement.on_conflict_do_update(index_elements=["session_id"], set_=row))


def recall(conn: Connection, session_id: str, reply_id: str) -> dict[str, Any] | None:
    query = select(previews.c.state).where(previews.c.session_id == session_id, previews.c.reply_id == reply_id)
    state: dict[str, Any] | None = conn.scalar(query)
    return state
