"""What an agent could not answer. An entry points at the contact's question, and goes with its session."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, delete, exists, or_, select

from engine.agents import stored_agents
from engine.errors import Conflict, NotFound
from engine.insight import questions
from engine.messages import shown
from engine.sessions import LONGEST_TEXT, Kind
from engine.store import files, matching
from engine.store.tables.insight import unanswered
from engine.store.tables.sessions import messages, sessions

_MOST_MERGED = 10
_MOST_SKIPPED = 5
_ENTRIES = select(unanswered, sessions.c.channel).join(sessions)


class Unanswered(Struct):
    id: int
    kind: Kind
    agent: str
    channel: str
    version: int | None
    session_id: str
    message_id: str
    """The contact's last message before it happened. One that gives only an address, a number or a yes is skipped."""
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
    query = _ENTRIES
    if agent:
        query = query.where(unanswered.c.agent == agent)
    if kind:
        query = query.where(unanswered.c.kind == kind)
    if before is not None:
        query = query.where(unanswered.c.number < before)
    return [_entry(conn, row) for row in conn.execute(query.order_by(unanswered.c.number.desc()).limit(limit)).all()]


def question_for(conn: Connection, base: str, number: int) -> str | None:
    """An entry's question, if it is still open. Refuses a base in which its agent would not find the answer."""
    if not (row := conn.execute(_ENTRIES.where(unanswered.c.number == number)).first()):
        return None
    if not _searches(conn, row.agent, base):
        raise Conflict("base_not_live", f"The live version of {row.agent!r} does not use the knowledge base {base!r}.")
    return _entry(conn, row).question


def candidates(conn: Connection, base: str, asked: Collection[str]) -> list[int]:
    """The entries of the agents that search this base, in whose session one of these questions may stand."""
    agents = [agent for agent in stored_agents.names(conn) if _searches(conn, agent, base)]
    has_word = (matching.contains(messages.c.text, questions.longest_word(question)) for question in asked)
    said = messages.c.session_id == unanswered.c.session_id, messages.c.seq <= unanswered.c.seq
    may_ask = exists().where(*said, messages.c.role == "user", or_(messages.c.text == "", *has_word))
    return list(conn.scalars(select(unanswered.c.number).where(unanswered.c.agent.in_(agents), may_ask)))


def asking(conn: Connection, numbers: Collection[int], asked: Collection[str]) -> list[int]:
    """Those of the entries whose question equals one of these."""
    wordings = set(map(questions.wording, asked)) - {""}
    rows = conn.execute(_ENTRIES.where(unanswered.c.number.in_(numbers))).all()
    return [row.number for row in rows if questions.wording(_entry(conn, row).question) in wordings]


def close(conn: Connection, numbers: Collection[int]) -> None:
    conn.execute(delete(unanswered).where(unanswered.c.number.in_(numbers)))


def _searches(conn: Connection, agent: str, base: str) -> bool:
    live = stored_agents.live_snapshot(conn, agent)
    return bool(live and base in live.draft.knowledge)


def _entry(conn: Connection, row: Row[Any]) -> Unanswered:
    said = select(*messages.c["id", "session_id", "reply_id", "text", "attachments"])
    said, reply = said.where(messages.c.session_id == row.session_id), None
    if row.reply_id:
        reply = conn.execute(said.where(messages.c.seq > row.seq, messages.c.id == row.reply_id).limit(1)).first()
    asked = said.where(messages.c.seq <= row.seq, messages.c.role == "user").order_by(messages.c.seq.desc())
    latest_first = _question(conn.execute(asked.limit(_MOST_SKIPPED + _MOST_MERGED)).all())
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


def _question(latest_first: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Of the contact's messages, the latest that asks something, and those that got one reply with it."""
    asking = [message for message in latest_first if not questions.asks_nothing(message.text)] or latest_first
    merged = (each for each in asking if each is asking[0] or (each.reply_id and each.reply_id == asking[0].reply_id))
    return list(merged)[:_MOST_MERGED]


def _in_words(conn: Connection, message: Row[Any]) -> str:
    """A message without text is shown by what was said in its recordings, and by the names of its other files."""
    if message.text.strip():
        return str(message.text)
    attachments = shown(message.attachments)
    stored = files.of_session(conn, message.session_id, [each.id for each in attachments if each.id])
    transcripts = {file.id: file.transcript for file in stored.values()}
    return "\n".join(transcripts.get(each.id or "") or f"[{each.name}]" for each in attachments)
