"""What a visitor has seen. Nothing is sent to the widget or the sharing page, so this stands in for a delivery."""

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select

from engine.messages import notices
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


def has_unseen_answer() -> ColumnElement[bool]:
    """The condition for the rows of `sessions` whose visitor has yet to see what may have come after they left.

    That is a message of the staff, the reply to a prompt, or the notice that stands in for that reply.
    """
    in_session, replies = messages.c.session_id == sessions.c.id, messages.alias()
    is_answer = or_(messages.c.role == "staff", messages.c.reason.in_(notices.ABOUT_ACTIONS))
    follows = replies.c.session_id == messages.c.session_id, replies.c.seq > messages.c.seq
    its_reply = select(replies.c.seq).where(*follows, replies.c.id == messages.c.reply_id).order_by(replies.c.seq)
    reply_seq = its_reply.limit(1).correlate(messages).scalar_subquery()
    return or_(
        exists().where(in_session, messages.c.seq > SEEN_SEQ, is_answer).correlate(sessions),
        exists().where(in_session, messages.c.role == "prompt", reply_seq > SEEN_SEQ).correlate(sessions),
    )


def up_to(conn: Connection, session_id: str) -> int | None:
    """The place of the last message that was seen. None if the session is no visitor's."""
    seq: int | None = conn.scalar(
        select(SEEN_SEQ).select_from(sessions).where(sessions.c.id == session_id, _IS_A_VISITORS)
    )
    return seq


def answer_waits(conn: Connection, session_id: str) -> bool:
    waits = select(sessions.c.id).where(sessions.c.id == session_id, _IS_A_VISITORS, has_unseen_answer())
    return conn.scalar(waits) is not None


def mark(conn: Connection, session_id: str, seq: int) -> None:
    """The mark only moves forward, whichever tab or device tells last."""
    row = upsert(conn, visitor_views).values(session_id=session_id, seen_seq=seq, is_beside=False)
    is_later = visitor_views.c.seen_seq < seq
    conn.execute(row.on_conflict_do_update(index_elements=["session_id"], set_={"seen_seq": seq}, where=is_later))
