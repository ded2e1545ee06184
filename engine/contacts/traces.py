"""People as their sessions and archives show them, whether or not they have a contact's row."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, Table, exists, select

from engine.base.text import whole_number
from engine.contacts import identities
from engine.contacts.identities import Identity
from engine.messages import built_in_channels
from engine.sessions import Session, held_messages
from engine.store.tables import contacts as tables
from engine.store.tables.archives import archived_senders, archives
from engine.store.tables.sessions import messages, sessions

_COLUMNS = ("id", "agent", "channel", "key", "user_id", "user_name", "verified_user", "is_group", "created_at")


class Trace(Struct, frozen=True):
    whom: Identity | Session
    """The session itself, where it has no known person."""
    name: str | None
    created_at: float


def of_group_message(session_id: str, seq: int) -> str:
    """The reference to whoever wrote this message in a group."""
    return f"{session_id}.{seq}"


def follow(conn: Connection, reference: str) -> Trace | None:
    """The person in the agent's session or archive with this id, or the one that `of_group_message` names."""
    session_id, _, place = reference.partition(".")
    for table in (sessions, archives):
        visible = table.c.agent.is_not(None), table.c.channel != built_in_channels.REPLAY
        if row := conn.execute(select(*table.c[_COLUMNS]).where(table.c.id == session_id, *visible)).first():
            session = _session(row)
            if place:
                return _writer(conn, session, whole_number(place) or 0)
            if identity := identities.identity_in(session):
                return Trace(identity, session.user_name, session.created_at)
            return Trace(session, session.user_name, session.created_at) if table is sessions else None
    return None


def with_user_id(conn: Connection, user_id: str) -> dict[Identity, str]:
    """Everyone whom a channel calls so, each with the id of their contact or else of a session."""
    found = {identity: id for table in (archives, sessions) for identity, id in _in(conn, table, user_id).items()}
    rows = conn.execute(select(tables.identities).filter_by(user_id=user_id))
    return found | {Identity(row.agent, row.channel, row.user_id, row.verified): row.contact_id for row in rows}


def is_in_a_group(conn: Connection, identity: Identity) -> bool:
    sender = f"{identity.channel}:{identity.user_id}"
    wrote = (
        select(table.c.id)
        .join(senders)
        .where(senders.c.sender == sender, table.c.is_group, table.c.agent == identity.agent)
        for table, senders in ((sessions, messages), (archives, archived_senders))
    )
    return any(conn.scalar(select(exists(query))) for query in wrote) or bool(held_messages.of_senders(conn, [sender]))


def _in(conn: Connection, table: Table, user_id: str) -> dict[Identity, str]:
    rows = conn.execute(select(*table.c[_COLUMNS]).where(table.c.user_id == user_id))
    return {identity: row.id for row in rows if (identity := identities.identity_in(_session(row)))}


def _session(row: Row[Any]) -> Session:
    return Session(**row._asdict())


def _writer(conn: Connection, group: Session, seq: int) -> Trace | None:
    query = select(*messages.c["sender", "speaker", "created_at"]).filter_by(
        session_id=group.id, seq=min(seq, 2**31 - 1)
    )
    if not (group.is_group and group.agent and (row := conn.execute(query).first()) and row.sender):
        return None
    identity = Identity(group.agent, group.channel, row.sender.removeprefix(f"{group.channel}:"), verified=False)
    return Trace(identity, row.speaker, row.created_at)
