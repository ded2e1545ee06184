"""Thumbs up and down on replies."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select

from engine.errors import NotFound
from engine.sessions import unanswered
from engine.sessions.locked import Locked
from engine.store.tables import NOW
from engine.store.tables.sessions import messages
from engine.store.tables.visitors import ratings
from engine.usage import counters

Thumb = Literal["up", "down"]


class Rating(Struct):
    reply_id: str
    version: int | None
    """Of the snapshot that wrote the reply."""
    rating: Thumb
    created_at: float


def rate(conn: Connection, session_id: str, reply_id: str, thumb: Thumb | None) -> None:
    """None takes the rating back."""
    session = Locked.by_id(conn, session_id).session
    its = (messages.c.session_id == session_id, messages.c.id == reply_id, messages.c.role == "assistant")
    if not (reply := conn.execute(select(messages.c.version, messages.c.created_at).where(*its)).first()):
        raise NotFound("not_found", "There is no such reply.")
    place = {"session_id": session_id, "reply_id": reply_id}
    earlier = conn.scalar(delete(ratings).filter_by(**place).returning(ratings.c.rating))
    if thumb:
        conn.execute(insert(ratings).values(**place, version=reply.version, rating=thumb, created_at=NOW))
    if thumb == earlier:
        return
    # On the reply's day, so that a change of mind is taken from the sum that the first rating went into.
    counts = {f"thumbs_{which}": change for which, change in ((earlier, -1), (thumb, 1)) if which}
    counters.count(conn, session, reply.version, reply.created_at, counts)
    if thumb == "down":
        unanswered.note(conn, session, "thumbs_down", reply.version, reply_id)
    else:
        unanswered.take_back(conn, session_id, "thumbs_down", reply_id)


def of_session(conn: Connection, session_id: str) -> list[Rating]:
    query = select(*(ratings.c[name] for name in Rating.__struct_fields__)).where(ratings.c.session_id == session_id)
    return [Rating(*row) for row in conn.execute(query.order_by(ratings.c.reply_id))]
