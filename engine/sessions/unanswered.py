"""Recording a question that the agent could not answer, in the transaction that shows it."""

from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select

from engine.base.text import storable
from engine.messages.built_in_channels import TRIALS
from engine.sessions.work import Session
from engine.store.tables import NOW
from engine.store.tables.insight import unanswered
from engine.store.tables.sessions import messages, turns

Kind = Literal["empty_search", "thumbs_down", "handoff"]


LONGEST_TEXT = 4000


def note(
    conn: Connection,
    session: Session,
    kind: Kind,
    version: int | None,
    reply_id: str | None = None,
    query: str | None = None,
) -> None:
    """Once for each question and kind. Without `reply_id`, it is about the contact's latest message."""
    if not session.agent or session.channel in TRIALS:
        return
    asked = select(messages.c.seq, messages.c.reply_id).filter_by(session_id=session.id, role="user")
    if reply_id:
        # A turn that answers again has no messages of its own, only those that failed before it began.
        began = select(func.min(turns.c.started_at)).filter_by(session_id=session.id, reply_id=reply_id)
        failed_before = (messages.c.status == "failed") & (messages.c.created_at <= began.scalar_subquery())
        asked = asked.where((messages.c.reply_id == reply_id) | failed_before)
    if not (question := conn.execute(asked.order_by(messages.c.seq.desc()).limit(1)).first()):
        return
    place = {"session_id": session.id, "kind": kind, "seq": question.seq}
    if not conn.scalar(select(unanswered.c.number).filter_by(**place)):
        about = {
            "version": version,
            "reply_id": reply_id or question.reply_id,
            "query": query and storable(query[:LONGEST_TEXT]),
        }
        conn.execute(insert(unanswered).values(**place, **about, agent=session.agent, created_at=NOW))


def take_back(conn: Connection, session_id: str, kind: Kind, reply_id: str) -> None:
    conn.execute(delete(unanswered).filter_by(session_id=session_id, kind=kind, reply_id=reply_id))
