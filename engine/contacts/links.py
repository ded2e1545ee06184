"""Making two contacts one: by a single-use code that the person carries to a chat platform, or by the staff."""

import re
import secrets

from sqlalchemy import Connection, delete, func, insert, select, update

from engine.base.ids import digest
from engine.contacts import attributes, identities, told_facts
from engine.contacts.attributes import Stored
from engine.contacts.identities import Identity
from engine.errors import Conflict, NotFound
from engine.sessions import Session
from engine.store import erasure_log
from engine.store.tables import NOW, whole_schema
from engine.store.tables import contacts as tables
from engine.store.tables.archives import archives
from engine.store.tables.contacts import attribute_values, contacts, link_codes
from engine.store.tables.sessions import sessions

CODE_SECONDS = 900
CODE = re.compile(r"link_[0-9a-f]{40}")
"""A code fits Telegram's start parameter, and no platform takes any of it for formatting."""


def new_code(conn: Connection, whom: str | Identity) -> tuple[str, float]:
    """A code and when it expires. It replaces the contact's earlier one."""
    contact = whom if isinstance(whom, str) else identities.ensure(conn, whom)
    _require_person(conn, contact)
    code = f"link_{secrets.token_hex(20)}"
    conn.execute(delete(link_codes).where(link_codes.c.contact_id == contact))
    row = insert(link_codes).values(digest=digest(code), contact_id=contact, expires_at=NOW + CODE_SECONDS)
    return code, conn.execute(row.returning(link_codes.c.expires_at)).scalar_one()


def redeem(conn: Connection, session: Session, code: str) -> bool:
    """Link the session's person to the code's contact. Any use spends the code, so one shown in a group is void."""
    spent = delete(link_codes).where(link_codes.c.digest == digest(code))
    row = conn.execute(spent.returning(link_codes.c.contact_id, (link_codes.c.expires_at > NOW).label("valid"))).first()
    if not (row and row.valid and identities.identity_in(session)):
        return False
    own = identities.ensure(conn, session)
    if own == row.contact_id:
        return True
    # Otherwise whoever talked a customer into opening their link would inherit that customer's account.
    if any(each.verified for each in identities.of_contact(conn, own)) or not identities.hold(conn, row.contact_id):
        return False
    link(conn, row.contact_id, own)
    return True


def link(conn: Connection, contact: str, other: str) -> None:
    """Move all that `other` has to `contact`. Of two values for an attribute, a verified one wins, then the newer."""
    if contact == other:
        raise Conflict("same_contact", "These are one contact already.")
    for each in sorted((contact, other)):
        _require_person(conn, each)
    ours, theirs = attributes.stored(conn, contact), attributes.stored(conn, other)
    for name in ours.keys() & theirs.keys():
        loser = other if _weight(theirs[name]) < _weight(ours[name]) else contact
        conn.execute(delete(attribute_values).filter_by(contact_id=loser, name=name))
    for table in whole_schema().tables.values():
        if "contact_id" in table.c:
            conn.execute(update(table).where(table.c.contact_id == other).values(contact_id=contact))
    erasure_log.note(conn, "linked", [other], contact)
    name = conn.scalar(delete(contacts).where(contacts.c.id == other).returning(contacts.c.name))
    conn.execute(update(contacts).where(contacts.c.id == contact).values(name=func.coalesce(contacts.c.name, name)))


def archives_under(conn: Connection, identity: Identity) -> list[str]:
    return list(conn.scalars(select(archives.c.id).where(identities.sessions_under([identity], archives))))


def unlink(conn: Connection, contact: str, identity: Identity, opened_in_archives: list[str]) -> str:
    """Make the identity a contact of its own. It takes its sessions along, and the key events opened in them."""
    identities.require(conn, contact)
    known = identities.of_contact(conn, contact)
    if identity not in known:
        raise NotFound("not_found", "The contact has no such identity.")
    if len(known) == 1:
        raise Conflict("last_identity", "This is the contact's only identity.")
    return set_apart(conn, contact, identity, opened_in_archives)


def set_apart(conn: Connection, contact: str, identity: Identity, opened_in_archives: list[str]) -> str:
    """`unlink` without its checks. Gives the new contact."""
    told_facts.forget(conn, contact)
    new = identities.create(conn, identities.name_on(conn, identity))
    conn.execute(update(tables.identities).where(identities.is_row(identity)).values(contact_id=new))
    events, theirs = tables.key_events, select(sessions.c.id).where(identities.sessions_under([identity]))
    opened_there = events.c.opened_in.in_(theirs) | events.c.id.in_(opened_in_archives)
    conn.execute(update(events).filter_by(contact_id=contact).where(opened_there).values(contact_id=new))
    return new


def _weight(value: Stored) -> tuple[bool, bool, float]:
    return value.fills_pins, value.verified, value.updated_at


def _require_person(conn: Connection, contact: str) -> None:
    identities.require(conn, contact)
    if conn.scalar(select(contacts.c.session_id).where(contacts.c.id == contact)):
        raise Conflict("not_a_person", "This stands for one session without a known person, and cannot be linked.")
