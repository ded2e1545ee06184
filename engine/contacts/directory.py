"""Reading contacts, for the staff."""

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Text, or_, select

from engine.contacts import attributes, identities, key_events
from engine.contacts.attributes import Stored
from engine.contacts.identities import Identity
from engine.contacts.key_events import KeyEvent
from engine.store.tables import contacts as tables
from engine.store.tables.contacts import contacts
from engine.store.tables.sessions import sessions

MOST_SHOWN = 100
"""The most sessions, and the most key events, that are shown of one contact."""


class ListedContact(Struct):
    id: str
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


class Contact(ListedContact):
    attributes: dict[str, Stored]
    key_events: list[KeyEvent]
    sessions: list[TheirSession]
    """The last one used comes first."""


def describe(conn: Connection, contact: str, limit: int | None = MOST_SHOWN) -> Contact:
    if not (row := conn.execute(select(contacts).where(contacts.c.id == contact)).first()):
        raise identities.no_contact()
    query = select(*(sessions.c[name] for name in TheirSession.__struct_fields__))
    query = query.where(identities.their_sessions(conn, contact)).order_by(sessions.c.updated_at.desc())
    return Contact(
        row.id,
        row.name,
        row.created_at,
        identities.of_contact(conn, contact),
        attributes.stored(conn, contact),
        key_events.where(conn, tables.key_events.c.contact_id == contact, limit=limit),
        [TheirSession(*each) for each in conn.execute(query.limit(limit))],
    )


def search(conn: Connection, text: str | None, limit: int, before: str | None) -> list[ListedContact]:
    """The matching contacts, newest first. `text` may be part of a name, a channel's id, a value or an address left."""
    query = select(contacts.c.id, contacts.c.name, contacts.c.created_at).where(contacts.c.session_id.is_(None))
    if before:
        query = query.where(contacts.c.id < before)
    if text:
        elsewhere = {
            tables.identities: tables.identities.c.user_id,
            tables.attribute_values: tables.attribute_values.c.value.cast(Text),
            tables.key_events: tables.key_events.c.reach_at,
        }
        matches = [
            contacts.c.id.in_(select(table.c.contact_id).where(_holds(conn, column, text)))
            for table, column in elsewhere.items()
        ]
        query = query.where(or_(_holds(conn, contacts.c.name, text), *matches))
    rows = conn.execute(query.order_by(contacts.c.id.desc()).limit(limit)).all()
    known = identities.of_contacts(conn, [row.id for row in rows])
    return [ListedContact(row.id, row.name, row.created_at, known[row.id]) for row in rows]


def _holds(conn: Connection, column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    """SQLite's LIKE ignores case by itself, but only in ASCII. Other texts are tried as they are commonly written."""
    if conn.dialect.name != "sqlite":
        return column.icontains(text, autoescape=True)
    spellings = [text] if text.isascii() else sorted({text, text.lower(), text.title(), text.upper()})
    return or_(*(column.contains(spelling, autoescape=True) for spelling in spellings))
