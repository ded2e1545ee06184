"""Reading sessions: their messages, events and turns."""

from collections.abc import Collection
from typing import Any, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, Row, bindparam, select

from engine.errors import NotFound
from engine.messages import (
    COMMITTED,
    Delivery,
    Event,
    Message,
    Parts,
    Receipt,
    Role,
    Usage,
    Verification,
    built_in_channels,
    notices,
    shown,
)
from engine.sessions import seen
from engine.sessions.work import Session
from engine.store import Query
from engine.store.tables.sessions import events, messages, outbox, sessions, turns

ALL_ROLES: tuple[str, ...] = get_args(Role)

_SESSION = select(*(sessions.c[name] for name in Session.__struct_fields__))
_BY_KEY = Query(_SESSION.where(*(sessions.c[name] == bindparam(name) for name in ("agent", "channel", "key"))))


class Page(Struct, omit_defaults=True):
    messages: list[Message]
    """Oldest first."""
    before: str | None = None
    """Pass it back for the page before this one. Absent on the first page."""


class TurnRecord(Struct):
    reply_id: str
    kind: str
    status: str
    version: int | None
    steps: int
    tool_calls: int
    seconds: float
    first_token_ms: int | None
    started_at: float
    cause: str | None
    usage: Usage

    @staticmethod
    def of(row: Row[Any]) -> "TurnRecord":
        usage = Usage(row.prompt_tokens, row.completion_tokens, row.prompt_tokens + row.completion_tokens)
        values: list[Any] = [usage if name == "usage" else getattr(row, name) for name in TurnRecord.__struct_fields__]
        return TurnRecord(*values)


class SessionView(Struct):
    id: str
    agent: str | None
    channel: str
    key: str
    """What the channel calls it. On the Open API, the caller's id."""
    user_id: str | None
    user_name: str | None
    is_group: bool
    with_staff: bool
    waiting: int
    created_at: float
    updated_at: float
    last_event: int
    reply_id: str | None
    """Set while a turn runs."""
    vouched_user: str | None
    """The `user` that the organisation's own server or the platform has verified."""
    verification: Verification | None
    """The latest verification in the chat. It has lapsed if `until` has passed."""

    @classmethod
    def of(cls, session: Session) -> "SessionView":
        return cls(*(getattr(session, name) for name in cls.__struct_fields__))


class Sibling(Struct):
    id: str
    text: str


class WholeReceipt(Struct):
    receipt: Receipt
    merged_with: list[Sibling]
    """The other messages that went into the same reply, in order."""


def session(conn: Connection, session_id: str) -> Session:
    if row := conn.execute(_SESSION.where(sessions.c.id == session_id)).first():
        return Session(*row)
    raise NotFound("not_found", "There is no such session.")


def agent_session(conn: Connection, session_id: str) -> Session:
    """A session that the team may see, which an account's own chat and a replay's session are not."""
    found = session(conn, session_id)
    if found.agent is None or found.channel == built_in_channels.REPLAY:
        raise NotFound("not_found", "There is no such session.")
    return found


def find_session(conn: Connection, agent: str, channel: str, key: str) -> Session | None:
    rows = _BY_KEY(conn, {"agent": agent, "channel": channel, "key": key})
    return Session(*rows[0]) if rows else None


def sessions_of(conn: Connection, agent: str | None, limit: int, before: str | None = None) -> list[Session]:
    """The agent's sessions, newest first."""
    query = _SESSION.where(sessions.c.agent == agent if agent else sessions.c.agent.is_not(None))
    query = query.where(sessions.c.channel != built_in_channels.REPLAY)
    if before:
        query = query.where(sessions.c.id < before)
    return [Session(*row) for row in conn.execute(query.order_by(sessions.c.id.desc()).limit(limit))]


def page(conn: Connection, session_id: str, limit: int, before: int | None = None, roles: Collection[str] = ()) -> Page:
    """By default with all that the contact may see. The notices about actions come with any `roles`."""
    query = select(messages).where(messages.c.session_id == session_id)
    if before is not None:
        query = query.where(messages.c.seq < before)
    wanted = messages.c.role.in_(roles) | messages.c.reason.in_(notices.ABOUT_ACTIONS)
    query = query.where(wanted if roles else messages.c.role != "prompt")
    rows = conn.execute(query.order_by(messages.c.seq.desc()).limit(limit + 1)).all()
    shown = rows[:limit][::-1]
    deliveries = _deliveries(conn, session_id, {row.reply_id or row.id for row in shown})
    answers = [row for row in shown if row.role == "staff" and row.id not in deliveries]
    if answers and (seen_seq := seen.up_to(conn, session_id)) is not None:
        deliveries |= {row.id: Delivery("seen" if row.seq <= seen_seq else "unseen") for row in answers}
    found = [_message(row, deliveries.get(row.reply_id or row.id)) for row in shown]
    if any(message.choices for message in found):
        still_open = {question.reply_id for question in session(conn, session_id).questions or ()}
        found = [replace(message, choices_open=message.id in still_open) for message in found]
    return Page(found, str(shown[0].seq) if len(rows) > limit else None)


def one_message(conn: Connection, session_id: str, message_id: str) -> Message:
    seq = conn.scalar(select(messages.c.seq).where(messages.c.session_id == session_id, messages.c.id == message_id))
    if seq is None:
        raise NotFound("not_found", "This session has no such message.")
    return page(conn, session_id, 1, seq + 1, ALL_ROLES).messages[0]


def whole_receipt(conn: Connection, session_id: str, message_id: str) -> WholeReceipt:
    if not (receipt := one_message(conn, session_id, message_id).receipt):
        raise NotFound("not_found", "Only a contact's message has a receipt.")
    others = select(messages.c.id, messages.c.text).order_by(messages.c.seq)
    others = others.where(messages.c.session_id == session_id, messages.c.role == "user", messages.c.id != message_id)
    merged = conn.execute(others.where(messages.c.reply_id == receipt.reply_id)).all() if receipt.reply_id else ()
    return WholeReceipt(receipt, [Sibling(*row) for row in merged])


def events_after(conn: Connection, session_id: str, after: int, limit: int) -> list[Event]:
    its_message = (messages.c.session_id == events.c.session_id) & (messages.c.seq == events.c.message_seq)
    rows = conn.execute(
        select(events.c.id, events.c.name, events.c.data, messages.c.text, messages.c.parts)
        .outerjoin(messages, its_message)
        .where(events.c.session_id == session_id, events.c.id > after)
        .order_by(events.c.id)
        .limit(limit)
    )
    found = []
    for event_id, name, stored, text, parts in rows:
        data = msgspec.convert(stored if text is None else {**stored, "text": text}, COMMITTED[name])
        found.append(Event(name, replace(data, **asdict(parts)) if parts else data, event_id))
    return found


def turns_of(conn: Connection, session_id: str, limit: int) -> list[TurnRecord]:
    """The session's latest turns, oldest first."""
    query = select(turns).where(turns.c.session_id == session_id).order_by(turns.c.fence.desc()).limit(limit)
    return [TurnRecord.of(row) for row in conn.execute(query)][::-1]


def _deliveries(conn: Connection, session_id: str, message_ids: set[str]) -> dict[str, Delivery]:
    rows = conn.execute(
        select(outbox.c.message_id, outbox.c.status, outbox.c.resent, outbox.c.error).where(
            outbox.c.session_id == session_id, outbox.c.message_id.in_(message_ids)
        )
    )
    return {row.message_id: Delivery(row.status, row.resent, row.error) for row in rows}


def _message(row: Row[Any], delivery: Delivery | None) -> Message:
    message = (row.id, row.role, row.text, row.created_at, shown(row.attachments), row.speaker)
    if row.role in ("user", "prompt"):
        return Message(*message, receipt=Receipt(row.id, row.status, row.reply_id, row.version, row.reason, delivery))
    parts = row.parts or Parts()
    return Message(*message, version=row.version, delivery=delivery, choices=parts.choices, cards=parts.cards)
