"""Reading contacts, for the staff."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Table, Text, or_, select

from engine.contacts import attributes, identities, key_events, traces
from engine.contacts.attributes import Stored
from engine.contacts.identities import Identity
from engine.contacts.key_events import KeyEvent
from engine.store.tables import contacts as tables
from engine.store.tables.archives import archives
from engine.store.tables.contacts import contacts
from engine.store.tables.sessions import sessions

MOST_SHOWN = 100
"""The most sessions, and the most key events, that are shown of one contact."""

Row = TypeVar("Row", bound=Struct)


class ListedContact(Struct):
    id: str
    """While nothing is kept of the person beyond their sessions, it is the id of one of those."""
    name: str | None
    created_at: float
    identities: list[Identity]
    """Empty where the contact stands in for one session without a known person, such as a group."""


class TheirSession(Struct):
    id: str
    agent: str
    channel: str
    with_staff: bool
    updated_at: float


class TheirArchive(Struct):
    id: str
    agent: str
    channel: str
    updated_at: float


class Contact(ListedContact):
    attributes: dict[str, Stored]
    key_events: list[KeyEvent]
    sessions: list[TheirSession]
    """The last one used comes first."""
    archives: list[TheirArchive]


def listed(conn: Connection, reference: str) -> ListedContact:
    """The contact with this id, or the person whom a session's id stands for. It stores nothing."""
    contact: str | None = reference
    if trace := traces.follow(conn, reference):
        contact = identities.find(conn, trace.whom)
        if not contact:
            known = [trace.whom] if isinstance(trace.whom, Identity) else []
            return ListedContact(reference, trace.name, trace.created_at, known)
    if not (row := conn.execute(select(contacts).where(contacts.c.id == contact)).first()):
        raise identities.no_contact()
    return ListedContact(row.id, row.name, row.created_at, identities.of_contact(conn, row.id))


def describe(conn: Connection, reference: str, limit: int | None = MOST_SHOWN) -> Contact:
    person = listed(conn, reference)
    only = conn.scalar(select(contacts.c.session_id).where(contacts.c.id == person.id)) or person.id
    own = identities.sessions_under(person.identities) if person.identities else sessions.c.id == only
    return Contact(
        **asdict(person),
        attributes=attributes.stored(conn, person.id),
        key_events=key_events.where(conn, tables.key_events.c.contact_id == person.id, limit=limit),
        sessions=_latest(conn, sessions, TheirSession, own, limit),
        archives=_latest(conn, archives, TheirArchive, identities.sessions_under(person.identities, archives), limit),
    )


def _latest(
    conn: Connection, table: Table, shape: type[Row], condition: ColumnElement[bool], limit: int | None
) -> list[Row]:
    query = select(*(table.c[name] for name in shape.__struct_fields__)).where(condition)
    return [shape(*each) for each in conn.execute(query.order_by(table.c.updated_at.desc()).limit(limit))]


def search(conn: Connection, text: str | None, limit: int, before: str | None) -> list[str]:
    """The ids of the matching contacts, newest first. `text` may be part of a name, an id, a value or an address."""
    query = select(contacts.c.id).where(contacts.c.session_id.is_(None))
    if before:
        query = query.where(contacts.c.id < before)
    if text:
        elsewhere = {
            tables.identities: tables.identities.c.user_id,
            tables.attribute_values: tables.attribute_values.c.value.cast(Text),
            tables.key_events: tables.key_events.c.reach_at,
        }
        matches = [
            contacts.c.id.in_(select(table.c.contact_id).where(holds(conn, column, text)))
            for table, column in elsewhere.items()
        ]
        query = query.where(or_(holds(conn, contacts.c.name, text), *matches))
    return list(conn.scalars(query.order_by(contacts.c.id.desc()).limit(limit)))


def holds(conn: Connection, column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    """SQLite's LIKE ignores case by itself, but only in ASCII. Other texts are tried as they are commonly written."""
    if conn.dialect.name != "sqlite":
        return column.icontains(text, autoescape=True)
    spellings = [text] if text.isascii() else sorted({text, text.lower(), text.title(), text.upper()})
    return or_(*(column.contains(spelling, autoescape=True) for spelling in spellings))
