"""Deleting sessions and contacts for good. Each session is a transaction of its own, so that no turn waits long."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, select, true

from engine.actions import records
from engine.base import plugins
from engine.contacts import identities
from engine.contacts.key_events import remove_where
from engine.desk import handoff_records
from engine.sessions import Change, Locked, endings, held_messages, turns
from engine.store import erasure_log, scrubs
from engine.store.tables.archives import archived_senders, archives
from engine.store.tables.chats import chats
from engine.store.tables.config import snapshots
from engine.store.tables.contacts import contacts, key_events
from engine.store.tables.sessions import messages, sessions


def sessions_with(conn: Connection, contact: str) -> dict[str, str | None]:
    """The contact's own sessions, each with None, and the groups in which they have written, each with their sender."""
    identities.require(conn, contact, lock=False)
    own = conn.scalars(select(sessions.c.id).where(identities.their_sessions(conn, contact)).order_by("id"))
    return {**dict.fromkeys(own), **_groups(conn, contact, sessions, messages)}


def archives_with(conn: Connection, contact: str) -> dict[str, str | None]:
    """The contact's own archives, each with None, and those of groups in which they wrote, each with their sender."""
    theirs = identities.sessions_under(identities.of_contact(conn, contact), archives)
    own = conn.scalars(select(archives.c.id).where(theirs).order_by("id"))
    return {**dict.fromkeys(own), **_groups(conn, contact, archives, archived_senders)}


def delete_session(conn: Connection, session_id: str, idle_since: float | None = None) -> Change:
    """A running turn ends here, with its tokens counted.

    With `idle_since`, a session stays that was used after that, or whose contact still waits for an action.
    """
    locked = Locked.by_id(conn, session_id)
    session = locked.session
    if idle_since is not None and (
        session.reply_id
        or session.updated_at >= idle_since
        or records.any_with(conn, session_id, "approving", "running")
    ):
        return locked.change
    if session.reply_id:
        endings.unlock(locked, turns.running(locked), "stopped")
        locked.set_receipts(locked.open_messages(), "refused", reason="session_deleted")
        session.fence += 1
        locked.save()
    handoff_records.settle(locked, "deleted")
    _delete(conn, sessions, sessions.c.id == session_id)
    return locked.change


def delete_on_request(conn: Connection, session_id: str) -> Change:
    """Delete a session with the key events that were opened in it, which retention would keep while they matter."""
    Locked.by_id(conn, session_id)
    remove_where(conn, key_events.c.opened_in == session_id)
    erasure_log.note(conn, "session", [session_id])
    return delete_session(conn, session_id)


def delete_archive_on_request(conn: Connection, session_id: str, opened_in_it: list[str]) -> None:
    """Delete an archive with the key events that were opened in its session. Only the archive knows their ids."""
    remove_where(conn, key_events.c.id.in_(opened_in_it))
    erasure_log.note(conn, "session", [session_id])
    delete_archives(conn, [session_id])


def delete_archives(conn: Connection, ids: list[str], condition: ColumnElement[bool] | None = None) -> None:
    _delete(conn, archives, archives.c.id.in_(ids) & (true() if condition is None else condition))


def delete_contact(conn: Connection, contact: str) -> bool:
    """The last step. Does nothing, and says so, if the contact has written again meanwhile.

    A group's archive that still names the contact could not be opened, and goes whole.
    """
    if identities.hold(conn, contact):
        if sessions_with(conn, contact):
            return False
        erasure_log.note(conn, "session", theirs := list(archives_with(conn, contact)))
        erasure_log.note(conn, "contact", [contact])
        delete_archives(conn, theirs)
        held_messages.drop_senders(conn, senders_of(conn, contact))
        conn.execute(delete(contacts).where(contacts.c.id == contact))
        scrubs.ask_for_one(conn)
    return True


def senders_of(conn: Connection, contact: str) -> list[str]:
    """What the contact is called as the sender of a message."""
    return [f"{each.channel}:{each.user_id}" for each in identities.of_contact(conn, contact)]


def forget_elsewhere(conn: Connection, session: Row[Any]) -> None:
    """Delete what no foreign key reaches: from other stores at once, and from the files with the next scrub."""
    for store in plugins.modules("engine.privacy.stores"):
        store.forget(conn, session)
    scrubs.ask_for_one(conn)


def _groups(conn: Connection, contact: str, table: Table, senders: Table) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in identities.of_contact(conn, contact):
        sender = f"{each.channel}:{each.user_id}"
        query = select(table.c.id).join(senders).where(senders.c.sender == sender, table.c.is_group)
        found |= dict.fromkeys(conn.scalars(query.where(table.c.agent == each.agent).distinct()), sender)
    return found


def _delete(conn: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    rows = conn.execute(select(*table.c["id", "agent", "channel", "key"]).where(condition)).all()
    for row in rows:
        forget_elsewhere(conn, row)
        conn.execute(delete(table).where(table.c.id == row.id))


def delete_chats(conn: Connection, owner: str) -> None:
    """Delete all that an account has of hosted chat, with its archives."""
    conn.execute(delete(sessions).where(sessions.c.id.in_(select(chats.c.session_id).where(chats.c.owner == owner))))
    conn.execute(delete(archives).where(archives.c.owner == owner))
    conn.execute(delete(snapshots).where(snapshots.c.agent.is_(None), snapshots.c.author == owner))
    scrubs.ask_for_one(conn)
