"""The copies of a contact's attributes and key events that stand in the histories of its sessions."""

from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Text, select, type_coerce, update

from engine.contacts import identities
from engine.messages import Entry
from engine.store.tables.sessions import history, sessions

_HAS_FACTS = type_coerce(history.c.entry, Text).contains('"facts":{')


def of_session(conn: Connection, session_id: str) -> list[str]:
    query = select(history.c.entry).where(history.c.session_id == session_id, _HAS_FACTS).order_by(history.c.seq)
    return [line for entry in conn.scalars(query) for line in entry.facts.values() if line]


def forget(conn: Connection, contact: str) -> None:
    """Called when some of them are deleted or become another person's. The next turn tells anew what still holds."""
    theirs = select(sessions.c.id).where(identities.their_sessions(conn, contact))
    for row in conn.execute(select(history).where(history.c.session_id.in_(theirs), _HAS_FACTS)).all():
        place = update(history).filter_by(session_id=row.session_id, seq=row.seq)
        conn.execute(place.values(entry=replace(row.entry, facts={})))


def left_out(line: dict[str, Any]) -> dict[str, Any]:
    """A line of an archive without them, since `forget` could not reach them there."""
    if line["table"] == history.name and b'"facts":{' in bytes(stored := line["row"]["entry"]):
        line["row"]["entry"] = replace(msgspec.json.decode(stored, type=Entry), facts={})
    return line
