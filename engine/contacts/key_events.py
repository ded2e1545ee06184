"""Key events: a contact's matters with one agent, which outlast a session."""

from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import StringConstraints
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, literal_column, select, update

from engine.agents import stored_agents
from engine.base.ids import new_id
from engine.contacts import identities, told_facts
from engine.errors import Conflict, NotFound
from engine.store import Query
from engine.store.tables import NOW
from engine.store.tables.contacts import contacts, key_events
from engine.store.tables.contacts import identities as identity_rows
from engine.store.tables.sessions import messages, sessions

LONGEST_SUMMARY = 1000

Priority = Literal["low", "normal", "high", "urgent"]
Status = Literal["open", "pending", "resolved"]
Summary = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_SUMMARY)]

_PREVIEW_CHARACTERS = 200

MOST_UNRESOLVED = 20
"""The most unresolved key events that the agent is shown, and may have open."""

IS_UNRESOLVED = key_events.c.status.in_([literal_column("'open'"), literal_column("'pending'")])
IS_FOLLOW_UP = key_events.c.reason.is_not(None)


class KeyEvent(Struct):
    id: str
    contact_id: str
    agent: str
    opened_in: str | None
    """The session, while that exists."""
    type: str
    summary: str
    priority: Priority
    status: Status
    reason: str | None
    """Set for a follow-up, which only the staff can resolve: why the contact was left without an answer."""
    reach_at: str | None
    """The email address or phone number that the contact left."""
    created_at: float
    updated_at: float
    verified: bool
    """The team wrote the summary. What the agent wrote, it has only from the contact."""
    contact_name: str | None


class ListedKeyEvent(KeyEvent):
    """With what tells it from the others in a list of all contacts'."""

    channel: str | None
    """Of the session in which it was opened."""
    user_id: str | None
    """What a channel calls the contact, or else that session."""
    asked: str | None
    """The beginning of the contact's last message before it was opened."""


EVERY = (
    select(*key_events.c, contacts.c.name.label("contact_name"))
    .join_from(key_events, contacts)
    .order_by(key_events.c.id.desc())
)
_OF_CONTACT = Query(
    EVERY.where(
        key_events.c.contact_id == bindparam("contact"), key_events.c.agent == bindparam("agent"), IS_UNRESOLVED
    )
)


def unresolved(conn: Connection, contact: str, agent: str | None) -> list[KeyEvent]:
    return [KeyEvent(*row) for row in _OF_CONTACT(conn, {"contact": contact, "agent": agent})[:MOST_UNRESOLVED]]


def where(conn: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[KeyEvent]:
    """The key events that meet the conditions, newest first."""
    return [KeyEvent(**row) for row in conn.execute(EVERY.where(*conditions).limit(limit)).mappings()]


def listed(
    conn: Connection, *conditions: ColumnElement[bool], latest: ColumnElement[Any], limit: int
) -> list[ListedKeyEvent]:
    """Those that meet the conditions, with the highest value of `latest` first."""
    called = select(func.min(identity_rows.c.user_id)).where(identity_rows.c.contact_id == key_events.c.contact_id)
    asked = select(func.substr(messages.c.text, 1, _PREVIEW_CHARACTERS)).order_by(messages.c.seq.desc()).limit(1)
    asked = asked.where(messages.c.session_id == key_events.c.opened_in, messages.c.role == "user")
    query = EVERY.outerjoin_from(key_events, sessions, sessions.c.id == key_events.c.opened_in).add_columns(
        sessions.c.channel,
        func.coalesce(sessions.c.user_id, called.scalar_subquery(), sessions.c.key).label("user_id"),
        asked.where(messages.c.created_at <= key_events.c.created_at).scalar_subquery().label("asked"),
    )
    query = query.where(*conditions).order_by(None).order_by(latest.desc()).limit(limit)
    return [ListedKeyEvent(**row) for row in conn.execute(query).mappings()]


def page(
    conn: Connection, agent: str | None, status: Status | None, limit: int, before: str | None
) -> list[ListedKeyEvent]:
    """The key events of all contacts but trials, newest first. Without a `status`, the unresolved ones."""
    conditions = [~contacts.c.is_trial, key_events.c.status == status if status else IS_UNRESOLVED]
    if agent:
        conditions.append(key_events.c.agent == agent)
    if before:
        conditions.append(key_events.c.id < before)
    return listed(conn, *conditions, latest=key_events.c.id, limit=limit)


def get(conn: Connection, event_id: str) -> KeyEvent:
    for event in where(conn, key_events.c.id == event_id):
        return event
    raise NotFound("not_found", "There is no such key event.")


def add(conn: Connection, contact: str, agent: str, **fields: Any) -> KeyEvent:
    """The caller has locked the contact's row."""
    row = {"id": new_id("kev"), "contact_id": contact, "agent": agent, "priority": "normal", "status": "open", **fields}
    conn.execute(insert(key_events).values(**row, created_at=NOW, updated_at=NOW))
    return get(conn, row["id"])


def add_by_staff(conn: Connection, /, contact: str, agent: str, **fields: Any) -> KeyEvent:
    """What the staff write counts as verified."""
    identities.require(conn, contact)
    stored_agents.require(conn, agent)
    return add(conn, contact, agent, **fields, verified=True)


def change(conn: Connection, /, event_id: str, **fields: Any) -> KeyEvent:
    """A new summary is not verified, unless `fields` says so."""
    if "summary" in fields:
        fields.setdefault("verified", False)
    conn.execute(update(key_events).where(key_events.c.id == event_id).values(**fields, updated_at=NOW))
    return get(conn, event_id)


def change_by_staff(conn: Connection, /, event_id: str, summary_was: str | None, **fields: Any) -> KeyEvent:
    """Their summary counts as verified, and must not replace one that they have not read."""
    now = conn.scalar(select(key_events.c.summary).where(key_events.c.id == event_id).with_for_update())
    if summary_was and now not in (None, summary_was, fields.get("summary")):
        raise Conflict("changed_meanwhile", "The summary has changed meanwhile, so nothing was saved.")
    return change(conn, event_id, **fields, **({"verified": True} if "summary" in fields else {}))


def remove(conn: Connection, event_id: str) -> None:
    remove_where(conn, key_events.c.id == get(conn, event_id).id)


def remove_where(conn: Connection, *conditions: ColumnElement[bool]) -> int:
    """Delete key events with their copies in the contacts' histories. Gives how many there were."""
    whose = conn.scalars(delete(key_events).where(*conditions).returning(key_events.c.contact_id)).all()
    for contact in set(whose):
        told_facts.forget(conn, contact)
    return len(whose)
