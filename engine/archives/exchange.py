"""The transactions that exchange a session for its archive, and back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import msgspec
from msgspec import Raw
from sqlalchemy import Column, ColumnElement, Connection, Table, delete, func, insert, literal, select

from engine.actions import for_staff, records, restored
from engine.archives import format, parts, rows
from engine.archives.format import Line
from engine.base.ids import closed_key
from engine.base.text import opening
from engine.contacts import told_facts
from engine.desk import follow_ups
from engine.errors import Conflict, NotFound
from engine.messages import built_in_channels
from engine.sessions import Locked, Session, seen, transcript
from engine.store import erasure_log, scrubs, upsert
from engine.store.tables.archives import archive_files, archived_deliveries, archived_senders, archives
from engine.store.tables.chats import chats
from engine.store.tables.files import files
from engine.store.tables.sessions import IS_RUNNING, IS_UNSENT, messages, outbox, sessions, turns


@dataclass(frozen=True)
class Packed:
    session_id: str
    size: int
    checksum: str
    fingerprint: bytes
    """The fingerprint of the live rows when they were packed."""


def missing() -> NotFound:
    return NotFound("not_found", "There is no such archive.")


def pack(conn: Connection, session_id: str, into: IO[bytes]) -> bytes:
    """Gives the fingerprint of the rows."""
    _refuse_busy(conn, transcript.session(conn, session_id))
    if (conn.scalar(select(func.sum(files.c.size)).where(files.c.session_id == session_id)) or 0) > format.LARGEST:
        raise format.too_large()
    format.write(map(told_facts.left_out, rows.dump(conn, session_id)), into)
    return rows.fingerprint(conn, session_id)


def put_away(conn: Connection, packed: Packed, content: IO[bytes] | None) -> None:
    """Delete the live rows, if they are still those that were packed. `content` is given unless a file has it."""
    session_id = packed.session_id
    locked = Locked.by_id(conn, session_id)
    if rows.fingerprint(conn, session_id) != packed.fingerprint:
        raise Conflict("changed", "It changed while it was being archived, so it stays. Try again.")
    copied = conn.execute(select(*(c for c in sessions.c if c.name in archives.c)).where(sessions.c.id == session_id))
    owner, title = _owner_and_title(conn, locked.session)
    row = {"owner": owner, "title": title, "title_words": title.casefold(), "archived_at": locked.now}
    row["answer_waits"] = seen.answer_waits(conn, session_id)
    conn.execute(insert(archives).values(**copied.one()._asdict(), **row, size=packed.size, digest=packed.checksum))
    if content:
        parts.save(conn, session_id, content)
    for table, its_rows in rows.carried().items():
        if "dedupe" in table.c:
            _keep(conn, session_id, archived_deliveries, table.c.dedupe, its_rows)
    if locked.session.is_group:
        _keep(conn, session_id, archived_senders, messages.c.sender, rows.carried()[messages])
    conn.execute(delete(sessions).where(sessions.c.id == session_id))


def bring_back(conn: Connection, session_id: str, content: IO[bytes], checksum: str) -> None:
    taken = delete(archives).where(archives.c.id == session_id, archives.c.digest == checksum)
    if not (was := conn.execute(taken.returning(archives.c.agent, archives.c.channel, archives.c.key)).first()):
        raise missing()
    lines = format.read(content)
    if was.agent and transcript.find_session(conn, *was):
        lines = _closed(lines, closed_key(was.key))
    rows.load(conn, session_id, lines)
    restored.from_archive(conn, session_id)


def remove(conn: Connection, session_id: str) -> None:
    conn.execute(delete(archives).where(archives.c.id == session_id))
    erasure_log.note(conn, "session", [session_id])
    scrubs.ask_for_one(conn)


def checksum_of(conn: Connection, session_id: str) -> str:
    if checksum := conn.scalar(select(archives.c.digest).where(archives.c.id == session_id)):
        return str(checksum)
    raise missing()


def note_file(conn: Connection, session_id: str) -> None:
    conn.execute(upsert(conn, archive_files).values(id=session_id).on_conflict_do_nothing())


def loose_files(conn: Connection) -> list[str]:
    return list(conn.scalars(select(archive_files.c.id).except_(select(archives.c.id))))


def forget_file(conn: Connection, session_id: str) -> None:
    conn.execute(delete(archive_files).where(archive_files.c.id == session_id))


def _keep(conn: Connection, session_id: str, into: Table, column: Column[str], where: ColumnElement[bool]) -> None:
    values = select(column, literal(session_id)).where(where, column.is_not(None)).distinct().params(session=session_id)
    conn.execute(upsert(conn, into).from_select([column.name, "archive_id"], values).on_conflict_do_nothing())


def _closed(lines: Iterator[Line], key: str) -> Iterator[Line]:
    """The contact has written again, and their new session keeps the place on the channel."""
    for line in lines:
        if line.table == sessions.name:
            line.row["key"] = Raw(msgspec.json.encode(key))
        yield line


def _refuse_busy(conn: Connection, session: Session) -> None:
    if conn.scalar(select(turns.c.fence).where(turns.c.session_id == session.id, IS_RUNNING)):
        raise Conflict("turn_running", "It cannot be archived during a turn. Stop the turn, or wait for it.")
    if records.any_with(conn, session.id, "approving", "running"):
        raise Conflict("action_open", "An action waits for approval or is running. Decide on it, or wait for it.")
    if session.channel not in built_in_channels.TRIALS and for_staff.of_session(conn, session.id):
        raise Conflict("action_unchecked", "An action has an unknown outcome. Mark it as checked on the desk first.")
    if session.with_staff:
        raise Conflict("with_staff", "The staff have this session. Hand it back first.")
    if session.agent and follow_ups.unresolved(conn, session.id):
        raise Conflict("follow_up_open", "The contact still waits for a follow-up. Resolve that first.")
    if conn.scalar(select(outbox.c.number).where(outbox.c.session_id == session.id, IS_UNSENT).limit(1)):
        raise Conflict("undelivered", "A message of this session is still being delivered. Try again later.")


def _owner_and_title(conn: Connection, session: Session) -> tuple[str | None, str]:
    if chat := conn.execute(select(chats.c.owner, chats.c.title).where(chats.c.session_id == session.id)).first():
        return chat.owner, chat.title
    asked = select(messages.c.text).where(messages.c.session_id == session.id, messages.c.role == "user")
    first = conn.scalar(asked.order_by(messages.c.seq).limit(1)) or ""
    return None, f"{session.user_name or session.user_id or session.key}: {opening(first, 80)}".removesuffix(": ")
