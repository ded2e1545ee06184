"""All that is stored of one contact, as the entries of a zip file."""

from collections.abc import Callable
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Protocol
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from sqlalchemy import Connection, select

from engine.actions import listing
from engine.base.text import storable
from engine.contacts import directory, told_facts
from engine.desk import notes
from engine.messages import Attachment, calls_with_results, shown
from engine.privacy import erasure
from engine.sessions import held_messages, ratings, seen, transcript
from engine.store import File, Store, file_pieces, files
from engine.store.tables.replay import cases, replay_turns
from engine.store.tables.sessions import history, messages, summaries
from engine.store.threads import in_thread


class ArchiveReader(Protocol):
    async def read(
        self, session_id: str, work: Callable[[Connection], None], wants_file: Callable[[str], bool]
    ) -> None: ...


async def as_zip(store: Store, archives: ArchiveReader, contact_id: str) -> IO[bytes]:
    """The caller closes the file."""
    about = await store.read(contact, contact_id)
    file = SpooledTemporaryFile(16 * 2**20)  # noqa: SIM115
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.writestr("contact.json", about)
        await _add_sessions(bundle, store, archives, contact_id)
    return file


async def _add_sessions(bundle: ZipFile, store: Store, archives: ArchiveReader, contact: str) -> None:
    live, archived = await store.read(erasure.sessions_with, contact), await store.read(erasure.archives_with, contact)
    own = [session_id for session_id, sender in (live | archived).items() if not sender]
    if replayed := await store.read(replays, own):
        bundle.writestr("replays.json", replayed)
    if held := await store.read(waiting, contact):
        bundle.writestr("waiting.json", held)
    for session_id, sender in (live | archived).items():
        add = partial(add_session, bundle=bundle, session_id=session_id, sender=sender)
        await (store.read(add) if session_id in live else archives.read(session_id, add, lambda file_id: True))


def contact(conn: Connection, contact_id: str) -> bytes:
    return _json(directory.describe(conn, contact_id, limit=None))


def add_session(conn: Connection, bundle: ZipFile, session_id: str, sender: str | None) -> None:
    """Add a session with its files. Of a group, only what `sender` wrote is added: the rest is other people's."""
    row = transcript.session(conn, session_id)
    query = select(messages).where(messages.c.session_id == session_id).order_by(messages.c.seq)
    said = conn.execute(query.where(messages.c.sender == sender) if sender else query).all()
    stored = files.of_session(
        conn, session_id, [each.id for message in said for each in shown(message.attachments) if each.id]
    )
    record: dict[str, Any] = {name: getattr(row, name) for name in ("id", "agent", "channel", "is_group", "created_at")}
    record["messages"] = [
        {
            **{name: getattr(message, name) for name in ("role", "speaker", "text", "created_at", "circumstances")},
            "attachments": [_attachment(each, stored.get(each.id or "")) for each in shown(message.attachments)],
            **msgspec.to_builtins(message.parts or {}),
        }
        for message in said
    ]
    if not sender:
        record |= {
            name: getattr(row, name) for name in ("user_id", "user_name", "language", "vouched_user", "verification")
        }
        record["summary"] = conn.scalar(select(summaries.c.text).where(summaries.c.session_id == session_id))
        record["tools"] = _tool_use(conn, session_id)
        record["actions"] = listing.of_session(conn, session_id)
        record["facts_given"] = told_facts.of_session(conn, session_id)
        record["notes"] = notes.of_session(conn, session_id)
        record["ratings"] = ratings.of_session(conn, session_id)
        if (seen_seq := seen.up_to(conn, session_id)) is not None:
            record["messages_seen"] = sum(message.seq <= seen_seq for message in said)
    in_thread(bundle.writestr, f"sessions/{session_id}.json", _json(record))
    for file in stored.values():
        if (content := file_pieces.read(conn, file.id)) is not None:
            in_thread(bundle.writestr, _path(file), content)


def replays(conn: Connection, session_ids: list[str]) -> bytes | None:
    """The cases that were saved from these sessions, and what drafts have answered to their turns."""
    saved = select(cases.c.source_session, cases.c.name, cases.c.question, cases.c.settings)
    tried = select(replay_turns.c.source_session, replay_turns.c.question, replay_turns.c.new, replay_turns.c.verdicts)
    found = {
        name: [row._asdict() for each in session_ids for row in conn.execute(query.filter_by(source_session=each))]
        for name, query in (("cases", saved), ("replayed", tried.filter_by(state="done")))
    }
    return _json(found) if any(found.values()) else None


def waiting(conn: Connection, contact_id: str) -> bytes | None:
    """Their items of a group's album, which wait to learn whether the album is meant for the bot."""
    found = [
        {
            "speaker": storable(inbound.user_name or ""),
            "text": storable(inbound.text),
            "created_at": created_at,
            "attachments": [{"name": storable(each.name)} for each in shown(inbound.attachments)],
        }
        for inbound, created_at in held_messages.of_senders(conn, erasure.senders_of(conn, contact_id))
    ]
    return _json(found) if found else None


def _attachment(attachment: Attachment, file: File | None) -> dict[str, str | None]:
    """An attachment that was never downloaded from its platform has only a name."""
    if not file:
        return {"name": attachment.name}
    return {"name": attachment.name, "file": _path(file), "transcript": file.transcript}


def _path(file: File) -> str:
    return f"files/{file.id}/{file.name.strip('.') or 'file'}"


def _tool_use(conn: Connection, session_id: str) -> list[dict[str, Any]]:
    entries = conn.scalars(select(history.c.entry).where(history.c.session_id == session_id).order_by(history.c.seq))
    return [
        {"tool": call.name, "arguments": call.shown_arguments, "result": result and result.text}
        for _, call, result in calls_with_results(entries)
    ]


def _json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value))
