"""What a visitor has seen. Nothing is sent to the widget or the sharing page, so this stands in for a delivery."""

from typing import Any

from sqlalchemy import Connection, and_, exists, func, or_, select

from engine.store import upsert
from engine.store.tables.sessions import messages, sessions
from engine.store.tables.visitors import visitor_views

ANONYMOUS, SIGNED_IN = "visitor:", "user:"
"""The key of a visitor's session begins with one of these."""

_IS_A_VISITORS = and_(
    or_(sessions.c.key.startswith(ANONYMOUS), sessions.c.key.startswith(SIGNED_IN)),
    ~sessions.c.channel.startswith("@"),
    sessions.c.address.is_(None),
)

_MARK = select(visitor_views.c.seen_seq).where(visitor_views.c.session_id == sessions.c.id).correlate(sessions)
SEEN_SEQ = func.coalesce(_MARK.scalar_subquery(), 0)
"""For a row of `sessions`: the place of the last message that its visitor has seen."""


def has_unseen(*roles: str) -> Any:
    """The condition for the rows of `sessions` whose visitor has yet to see a message of one of these roles."""
    later = messages.c.session_id == sessions.c.id, messages.c.seq > SEEN_SEQ
    return exists().where(*later, messages.c.role.in_(roles)).correlate(sessions)


def up_to(conn: Connection, session_id: str) -> int | None:
    """The place of the last message that was seen. None if the session is no visitor's."""
    seq: int | None = conn.scalar(
        select(SEEN_SEQ).select_from(sessions).where(sessions.c.id == session_id, _IS_A_VISITORS)
    )
    return seq


def staff_answer_waits(conn: Connection, session_id: str) -> bool:
    waits = select(sessions.c.id).where(sessions.c.id == session_id, _IS_A_VISITORS, has_unseen("staff"))
    return conn.scalar(waits) is not None


def mark(conn: Connection, session_id: str, seq: int) -> None:
    """The mark only moves forward, whichever tab or device tells last."""
    row = upsert(conn, visitor_views).values(session_id=session_id, seen_seq=seq, is_beside=False)
    is_later = visitor_views.c.seen_seq < seq
    conn.execute(row.on_conflict_do_update(index_elements=["session_id"], set_={"seen_seq": seq}, where=is_later))
