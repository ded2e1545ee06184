"""Erases from the unpacked backup what the record of erasures names, by the same transactions as the first time."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from sqlalchemy import Connection, Select, delete, select

from engine.agents import periods, stored_agents
from engine.archives import Archiver
from engine.backup.carry_over import unlinked
from engine.backup.carry_over.comparison import Comparison, Findings
from engine.backup.carry_over.history import Records, targets
from engine.contacts.key_events import remove_where
from engine.errors import Conflict, NotFound
from engine.privacy import erasure, groups
from engine.store import Store, erasure_log, scrubs
from engine.store.erasure_log import Kind
from engine.store.tables import config
from engine.store.tables.archives import archives
from engine.store.tables.contacts import contacts, key_events
from engine.store.tables.erasures import erasures
from engine.store.tables.sessions import messages, sessions


def note_audited(both: Comparison, later: Records) -> None:
    """Add the erasures that only the audit log tells of, as under the first release.

    The log has failed requests too.
    """
    conn = both.restored
    for action, place in [("erase_session", -1), ("delete_archive", -2)]:
        named = {session_id for session_id, _ in targets(later, action, place)}
        erasure_log.note(conn, "session", named - both.kept_sessions)
    for contact, _ in targets(later, "erase_contact"):
        if both.replaced.scalar(select(contacts.c.id).filter_by(id=contact)):
            continue
        erasure_log.note(conn, "contact", [contact])
        with suppress(NotFound):
            found = erasure.sessions_with(conn, contact) | erasure.archives_with(conn, contact)
            own = {session_id for session_id, sender in found.items() if not sender}
            # A session that stayed had been unlinked from the contact.
            erasure_log.note(conn, "session", own - both.kept_sessions)
            both.findings.groups |= {(session_id, sender) for session_id, sender in found.items() if sender}
    for event_id, _ in targets(later, "delete_key_event"):
        both.findings.repeated["deleted key events"] += remove_where(conn, key_events.c.id == event_id)


def keep_retention(both: Comparison, later: Records) -> None:
    """Keep the later retention periods. An earlier, shorter one would delete what the replaced data was keeping."""
    conn, table = both.restored, config.agents
    live = select(table.c.name, config.snapshots.c.body).join(
        config.snapshots, config.snapshots.c.id == table.c.live_snapshot_id
    )
    for name, body in both.replaced.execute(live):
        days = msgspec.json.decode(body)["draft"].get(periods.SETTING)
        if periods.is_shorter(periods.in_force(conn, name), days):
            stored_agents.lengthen_retention(conn, name, days, "Keeps the retention from before a restore")
            both.findings.warnings.append(f"The sessions of {name} are still kept {periods.in_words(days)}.")
    for name in sorted(both.only_restored(table.c.name) & {name for name, _ in targets(later, "delete_agent")}):
        both.findings.warnings.append(f"The deleted agent {name} is back with its sessions, but needs new keys.")


async def erase(store: Store, folder: Path, findings: Findings) -> None:
    archiver, repeated = Archiver(store, folder), findings.repeated
    unknown = await unlinked.set_apart(store, archiver, findings)
    repeated["erased contacts"] += await store.write(_delete_contacts)
    for session_id in await store.read(_named, select(sessions.c.id), "session"):
        with suppress(NotFound):  # A replay's session goes with the one that it replayed.
            await store.write(erasure.delete_on_request, session_id)
            repeated["deleted sessions and chats"] += 1
    for session_id in await store.read(_named, select(archives.c.id), "session"):
        await store.write(erasure.delete_archive_on_request, session_id, await archiver.linked(session_id, key_events))
        repeated["deleted archives"] += 1
    for session_id, sender in findings.groups | await _senders_to_erase(store, archiver):
        with suppress(NotFound, Conflict):
            archived = await store.read(_is_archived, session_id)
            if archived:
                await archiver.restore(session_id)
            await store.write(groups.erase_sender, session_id, sender)
            repeated["erasures from groups"] += 1
            if archived:
                await archiver.archive(session_id)
    await store.write(unlinked.settle, unknown, findings)
    await archiver.sweep()
    if await store.read(scrubs.due):  # The mark stays, so that the server also merges the search index.
        await store.scrub()


def _of(kind: Kind) -> Select[str]:
    return select(erasures.c.id).where(erasures.c.kind == kind)


def _named(conn: Connection, ids: Select[str], kind: Kind) -> list[str]:
    return list(conn.scalars(ids.intersect(_of(kind))))


def _delete_contacts(conn: Connection) -> int:
    gone = _of("contact").cte(recursive=True)
    gone = gone.union(_of("linked").where(erasures.c.parent == gone.c.id))
    found = conn.scalars(select(contacts.c.id).where(contacts.c.id.in_(select(gone.c.id)))).all()
    for contact in found:
        conn.execute(delete(contacts).filter_by(id=contact))
        scrubs.ask_for_one(conn)
    return len(found)


def _is_archived(conn: Connection, session_id: str) -> bool:
    return bool(conn.scalar(select(archives.c.id).filter_by(id=session_id)))


async def _senders_to_erase(store: Store, archiver: Archiver) -> set[tuple[str, str]]:
    """The record names a message, and only the backup knows who wrote it."""
    found = set()
    named = _of("message").add_columns(erasures.c.parent)
    for message_id, session_id in await store.read(lambda conn: conn.execute(named).all()):
        query = select(messages.c.sender).filter_by(session_id=session_id, id=message_id)
        who = partial(Connection.scalar, statement=query)
        archived = await store.read(_is_archived, session_id)
        if sender := await (archiver.read(session_id, who) if archived else store.read(who)):
            found.add((session_id, sender))
    return found
