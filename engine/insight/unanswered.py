"""What an agent could not answer. An entry points at the contact's question, and goes with its session."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, delete, select

from engine.errors import NotFound
from engine.messages import shown
from engine.sessions import LONGEST_TEXT, Kind
from engine.store import files
from engine.store.tables.insight import unanswered
from engine.store.tables.sessions import messages, sessions

_MOST_MERGED = 10


class Unanswered(Struct):
    id: int
    kind: Kind
    agent: str
    channel: str
    version: int | None
    session_id: str
    message_id: str
    """The contact's last message before it happened."""
    reply_id: str | None
    question: str
    """That message and those merged with it. Like the reply, it is cut after 4,000 characters."""
    reply: str | None
    query: str | None
    """What the agent searched for."""
    created_at: float


def dismiss(conn: Connection, number: int) -> None:
    if not conn.execute(delete(unanswered).where(unanswered.c.number == number)).rowcount:
        raise NotFound("not_found", "There is no such entry. Someone may have dealt with it already.")


def page(conn: Connection, agent: str | None, kind: Kind | None, limit: int, before: int | None) -> list[Unanswered]:
    """The agent's unanswered questions, newest first."""
    query = select(unanswered, sessions.c.channel).join(sessions)
    if agent:
        query = query.where(unanswered.c.agent == agent)
    if kind:
        query = query.where(unanswered.c.kind == kind)
    if before is not None:
        query = query.where(unanswered.c.number < before)
    return [_entry(conn, row) for row in conn.execute(query.order_by(unanswered.c.number.desc()).limit(limit)).all()]


def _entry(conn: Connection, row: Row[Any]) -> Unanswered:
    said = select(*messages.c["id", "session_id", "text", "attachments"]).where(messages.c.session_id == row.session_id)
    asked, reply = said.where(messages.c.seq == row.seq), None
    if row.reply_id:
        merged = (messages.c.seq < row.seq) & (messages.c.reply_id == row.reply_id)
        asked = said.where(merged | (messages.c.seq == row.seq))
        reply = conn.execute(said.where(messages.c.seq > row.seq, messages.c.id == row.reply_id).limit(1)).first()
    latest_first = conn.execute(asked.order_by(messages.c.seq.desc()).limit(_MOST_MERGED)).all()
    return Unanswered(
        id=row.number,
        kind=row.kind,
        agent=row.agent,
        channel=row.channel,
        version=row.version,
        session_id=row.session_id,
        message_id=latest_first[0].id if latest_first else "",
        reply_id=row.reply_id,
        question="\n".join(_in_words(conn, message) for message in reversed(latest_first))[:LONGEST_TEXT],
        reply=reply.text[:LONGEST_TEXT] if reply else None,
        query=row.query,
        created_at=row.created_at,
    )


def _in_words(conn: Connection, message: Row[Any]) -> str:
    """A message without text is shown by what was said in its recordings, and by the names of its other files."""
    if message.text.strip():
        return str(message.text)
    attachments = shown(message.attachments)
    stored = files.of_session(conn, message.session_id, [each.id for each in attachments if each.id])
    transcripts = {file.id: file.transcript for file in stored.values()}
    return "\n".join(transcripts.get(each.id or "") or f"[{each.name}]" for each in attachments)
