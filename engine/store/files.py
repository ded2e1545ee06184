"""Storing and finding attachments. Each function of a connection is a transaction, or part of one."""

import mimetypes
import re
from collections.abc import Collection
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, delete, func, insert, select, update

from engine.base.ids import new_id
from engine.errors import Conflict, Invalid, TooMany
from engine.messages import BACKGROUND, Attachment, Category
from engine.store import file_pieces
from engine.store.file_pieces import PIECE_BYTES
from engine.store.interface import Store, upsert
from engine.store.spools import Spool
from engine.store.tables import NOW
from engine.store.tables.files import files
from engine.store.tables.sessions import messages

UNSENT_SECONDS = 3600
"""How long an upload waits for its message."""


class File(Struct):
    id: str
    name: str
    media_type: str
    size: int
    problem: str | None
    transcript: str | None


class Inline(Attachment, frozen=True):
    """An attachment that carries its content, so that both are stored in the transaction of their owner."""

    content: bytes = b""
    uploader: str | None = None


def inline(name: str, declared: str | None, content: bytes, uploader: str | None = None) -> Inline:
    name = clean_name(name)
    return Inline(name, media_type_of(name, declared, content), len(content), content=content, uploader=uploader)


def category(media_type: str) -> Category:
    return "image" if media_type.startswith("image/") else "audio" if media_type.startswith("audio/") else "file"


def clean_name(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    return "".join(character for character in last if character.isprintable()).strip()[-200:] or "file"


def media_type_of(name: str, declared: str | None, content: bytes = b"") -> str:
    """The media type: from the content if possible, else as the sender declared it, else from the name."""
    import filetype

    declared = (declared or "").partition(";")[0].strip().lower()
    if declared == BACKGROUND or not re.fullmatch(r"[\w.+-]{1,60}/[\w.+-]{1,100}", declared, re.ASCII):
        declared = ""
    seen: str = (content and filetype.guess_mime(content)) or ""
    if seen.startswith(("image/", "audio/", "application/pdf")):  # A container says little: audio looks like video.
        return seen
    if declared in ("", "application/octet-stream", "application/vnd.ms-excel"):  # Windows sends the last for CSV.
        return mimetypes.guess_type(name)[0] or declared or "application/octet-stream"
    return declared


async def upload(
    store: Store, uploader: str, name: str, declared: str | None, spool: Spool, most_bytes: float
) -> Attachment:
    """Keep a file for a message to come. An uploader's unsent files may have `most_bytes` bytes in all.

    Only one piece is in memory, and each is a transaction of its own, so that other writes get in between. Nobody
    learns the file's id before the last one, so what a crash leaves is dropped like any upload that is not sent.
    """
    async with spool.piece(0, PIECE_BYTES) as piece:
        beginning = replace(inline(name, declared, piece, uploader), size=spool.size)
        attachment = await store.write(_begin_upload, beginning, most_bytes)
    assert attachment.id
    del beginning, piece
    for place, start in enumerate(range(PIECE_BYTES, spool.size, PIECE_BYTES), 1):
        async with spool.piece(start, PIECE_BYTES) as piece:
            await store.write(_continue_upload, attachment.id, place, piece)
        del piece  # Or each upload would hold one while it waits.
    return attachment


def _begin_upload(conn: Connection, file: Inline, most_bytes: float) -> Attachment:
    unsent = files.c.session_id.is_(None) & (files.c.uploader == file.uploader)
    if (conn.scalar(select(func.sum(files.c.size)).where(unsent)) or 0) + (file.size or 0) > most_bytes:
        raise TooMany("too_many_uploads", "Too many files were uploaded and not sent.", retry_after=60)
    return _insert(conn, file, None)


def _continue_upload(conn: Connection, file_id: str, place: int, piece: bytes) -> None:
    if not file_pieces.hold(conn, file_id):
        raise Conflict("changed", "The upload was deleted while it was being stored.")
    file_pieces.add(conn, file_id, place, piece)


def _insert(conn: Connection, file: Inline, session_id: str | None) -> Attachment:
    file_id = new_id("file")
    row = {"id": file_id, "name": file.name, "media_type": file.media_type, "size": file.size}
    conn.execute(insert(files).values(**row, session_id=session_id, uploader=file.uploader, created_at=NOW))
    file_pieces.write(conn, file_id, file.content)
    return Attachment(file.name, file.media_type, file.size, file_id)


def uploaded(conn: Connection, uploader: str, file_id: str) -> Attachment:
    query = select(files.c.name, files.c.media_type, files.c.size, files.c.id)
    if row := conn.execute(query.where(files.c.id == file_id, files.c.uploader == uploader)).first():
        return Attachment(*row)
    raise Invalid("invalid_request", f"attachments: there is no upload {file_id!r}; one is kept for an hour")


def attach(conn: Connection, session_id: str, attachments: Collection[Attachment]) -> tuple[Attachment, ...]:
    """Store inline attachments, tie uploads to the session, and give the others an id for their download."""
    for attachment in attachments:
        free = (files.c.session_id.is_(None) & files.c.problem.is_(None)) | (files.c.session_id == session_id)
        tie = update(files).where(files.c.id == attachment.id, free)
        tie = tie.values(session_id=session_id, name=clean_name(attachment.name))  # The name may have been masked.
        if attachment.id and not conn.execute(tie).rowcount:
            raise Invalid(
                "invalid_request", f"attachments: {attachment.id!r} was sent in another session, or has expired"
            )
    return tuple(
        _insert(conn, each, session_id)
        if isinstance(each, Inline)
        else replace(each, id=each.id or new_id("file"), name=clean_name(each.name))
        for each in attachments
    )


async def keep_download(store: Store, session_id: str, file: File, spool: Spool, until_whole: str) -> bool:
    """Store it a piece to a transaction, with the problem `until_whole`. Tells whether the file is whole now.

    Two downloads of the same content share the work. One of another content begins anew, and the earlier one ends.
    """
    mark = f"download:{await spool.digest()}"
    await store.write(_begin_download, session_id, replace(file, problem=until_whole), mark)
    for place in [*range(1, -(-spool.size // PIECE_BYTES)), 0]:
        async with spool.piece(place * PIECE_BYTES, PIECE_BYTES) as piece:
            if not await store.write(_continue_download, file, mark, place, piece):
                break
        del piece
    return await store.read(file_pieces.size, file.id) is not None


def _begin_download(conn: Connection, session_id: str, file: File, mark: str) -> None:
    keep(conn, session_id, file)
    if file_pieces.size(conn, file.id) is None and not _is_marked(conn, file.id, mark):
        file_pieces.clear(conn, file.id)
        note(conn, file.id, uploader=mark)


def _continue_download(conn: Connection, file: File, mark: str, place: int, piece: bytes) -> bool:
    if not _is_marked(conn, file.id, mark):
        return False
    file_pieces.add(conn, file.id, place, piece)
    if place == 0:
        note(conn, file.id, media_type=file.media_type, size=file.size, problem=None, uploader=None)
    return True


def _is_marked(conn: Connection, file_id: str, mark: str) -> bool:
    return bool(conn.scalar(select(files.c.uploader).filter_by(id=file_id).with_for_update()) == mark)


def keep(conn: Connection, session_id: str, file: File) -> None:
    """Store why a download has no content. One that has succeeded stays as it is."""
    row = {"media_type": file.media_type, "size": file.size, "problem": file.problem}
    statement = upsert(conn, files).values(id=file.id, session_id=session_id, name=file.name, created_at=NOW, **row)
    conn.execute(statement.on_conflict_do_nothing())
    if file_pieces.hold(conn, file.id) and file_pieces.size(conn, file.id) is None:
        note(conn, file.id, **row)


def note(conn: Connection, /, file_id: str, **values: Any) -> None:
    conn.execute(update(files).where(files.c.id == file_id), values)


def of_session(conn: Connection, session_id: str, ids: Collection[str]) -> dict[str, File]:
    query = select(*(files.c[name] for name in File.__struct_fields__))
    rows = conn.execute(query.where(files.c.id.in_(ids), files.c.session_id == session_id))
    return {row.id: File(*row) for row in rows}


def announced(conn: Connection, session_id: str, file_id: str) -> Attachment | None:
    """The attachment as its message has it, downloaded or not."""
    query = select(messages.c.attachments).where(
        messages.c.session_id == session_id, messages.c.attachments.is_not(None)
    )
    return next((each for some in conn.scalars(query).all() for each in some if each.id == file_id), None)


def sender(conn: Connection, session_id: str, file_id: str) -> str | None:
    """The sender of the message that brought the file. A group has several senders."""
    query = select(messages.c.sender, messages.c.attachments).where(
        messages.c.session_id == session_id, messages.c.attachments.is_not(None)
    )
    with conn.execute(query.order_by(messages.c.seq.desc())) as rows:
        return next((who for who, some in rows if any(each.id == file_id for each in some)), None)


def unsent_too_long(conn: Connection) -> list[str]:
    old = files.c.session_id.is_(None) & (files.c.created_at < NOW - UNSENT_SECONDS)
    return list(conn.scalars(select(files.c.id).where(old)))


async def drop_unless_sent(store: Store, file_id: str) -> None:
    while await store.write(drop_unsent, file_id):
        pass


def drop_unsent(conn: Connection, file_id: str) -> bool:
    """Make an upload unsendable and delete one piece of it, or else its row. Tells whether more is left."""
    unsent = files.c.id == file_id, files.c.session_id.is_(None)
    if not conn.execute(update(files).where(*unsent).values(problem="it has expired")).rowcount:
        return False
    if file_pieces.drop_last(conn, file_id):
        return True
    conn.execute(delete(files).where(*unsent))
    return False
