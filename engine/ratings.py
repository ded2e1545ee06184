"""Thumbs up and down on replies."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, delete, select

from engine.errors import NotFound
from engine.store import upsert
from engine.tables import NOW
from engine.tables.sessions import messages
from engine.tables.visitors import ratings

Thumb = Literal["up", "down"]


class Rating(Struct):
    reply_id: str
    version: int | None
    """Of the snapshot that wrote the reply."""
    rating: Thumb
    created_at: float


def rate(conn: Connection, session_id: str, reply_id: str, thumb: Thumb | None) -> None:
    """None takes the rating back."""
    its = (messages.c.session_id == session_id, messages.c.id == reply_id, messages.c.role == "assistant")
    if not (reply := conn.execute(select(messages.c.version).where(*its)).first()):
        raise NotFound("not_found", "There is no such reply.")
    if thumb is None:
        conn.execute(delete(ratings).where(ratings.c.session_id == session_id, ratings.c.reply_id == reply_id))
        return
    row = {"version": reply.version, "rating": thumb, "created_at": NOW}
    statement = upsert(conn, ratings).values(session_id=session_id, reply_id=reply_id, **row)
    conn.execute(statement.on_conflict_do_update(index_elements=ratings.primary_key, set_=row))


def of_session(conn: Connection, session_id: str) -> list[Rating]:
    query = select(*(ratings.c[name] for name in Rating.__struct_fields__)).where(ratings.c.session_id == session_id)
    return [Rating(*row) for row in conn.execute(query.order_by(ratings.c.reply_id))]
