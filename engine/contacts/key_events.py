"""Key events: a contact's matters with one agent, which outlast a session."""

from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import StringConstraints
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, literal_column, select, update

from engine.agents import stored_agents
from engine.base.ids import new_id
from engine.contacts import identities
from engine.errors import NotFound
from engine.store import Query
from engine.store.tables import NOW
from engine.store.tables.contacts import contacts, key_events

LONGEST_SUMMARY = 1000

Priority = Literal["low", "normal", "high", "urgent"]
Status = Literal["open", "pending", "resolved"]
Summary = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_SUMMARY)]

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


EVERY = select(*key_events.c, contacts.c.name.label("contact_name")).join(contacts).order_by(key_events.c.id.desc())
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


def page(conn: Connection, agent: str | None, status: Status | None, limit: int, before: str | None) -> list[KeyEvent]:
    """The key events of all contacts but trials, newest first. Without a `status`, the unresolved ones."""
    conditions = [~contacts.c.is_trial, key_events.c.status == status if status else IS_UNRESOLVED]
    if agent:
        conditions.append(key_events.c.agent == agent)
    if before:
        conditions.append(key_events.c.id < before)
    return where(conn, *conditions, limit=limit)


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


def remove(conn: Connection, event_id: str) -> None:
    conn.execute(delete(key_events).where(key_events.c.id == get(conn, event_id).id))
