"""The copy of an attachment that the model gets: a scaled image, or a file's text.

It is made once, when a turn first needs it, and is kept in the original's row as `converted`.
"""

import asyncio
import logging

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, select

from engine import files
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.files import File
from engine.history import Media
from engine.store import Store
from engine.tables.files import files as table
from engine.text import SHORTENED, shorten

log = logging.getLogger(__name__)

WORKER_BYTES = 176 * 2**20
WORKER_SECONDS = 30


class Unread(Exception):
    """Says why the model does not get an attachment."""


class Content(Struct, frozen=True):
    """What the model gets of one attachment."""

    text: str = ""
    media: tuple[Media, ...] = ()
    partial: bool = False


class Copies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._worker = Workers(1, niceness=5, idle_seconds=20, memory_bytes=WORKER_BYTES, seconds=WORKER_SECONDS)
        self._one_original = asyncio.Lock()
        """Only the file that is being converted is in memory, not those that wait."""

    async def close(self) -> None:
        await self._worker.close()

    async def make(self, file: File) -> None:
        """Store the copy, or an empty one if the file cannot be converted."""
        async with self._one_original:
            try:
                copy = await self._converted(file)
                if not copy:  # The worker may have been ended from outside, or its memory used up by earlier files.
                    await self._worker.close()
                    copy = await self._converted(file)
            except OSError as error:
                log.warning("No worker process could be started for %s: %s", file.id, error)
                raise Unread("it could not be opened just now") from None
            await self._store.write(files.note, file.id, converted=copy)

    async def _converted(self, file: File) -> bytes:
        original = await self._store.read(files.content, file.id) or b""
        try:
            if files.category(file.media_type) == "image":
                return msgspec.msgpack.encode(await self._worker.ask(jobs.Scale(original), jobs.Pictures))
            return (await self._worker.ask(jobs.Decode(original), jobs.Excerpt)).text.encode()
        except (Invalid, TooLarge) as error:
            log.info("%s could not be converted: %s", file.id, error)
            return b""


def size(conn: Connection, file_id: str) -> int | None:
    """None if the copy has not been made yet, and 0 if it cannot be."""
    found: int | None = conn.scalar(select(func.length(table.c.converted)).where(table.c.id == file_id))
    return found


def text(conn: Connection, file: File, limit: int) -> Content:
    kept = shorten((files.content(conn, file.id, converted=True) or b"").decode(), limit)
    return Content(f"[Attached file {file.name!r}]\n{kept}", partial=SHORTENED in kept)


def image(conn: Connection, file: File) -> Content:
    copy = _pictures(conn, file.id)
    remarks = {
        f"is long, and is shown in {len(copy.pieces)} overlapping pieces, in order": len(copy.pieces) > 1,
        "is an animation, of which only the first frame is shown": copy.animated,
        "is damaged, and a part of it is missing": copy.damaged,
    }
    said = "\n".join(f"[The image {file.name!r} {remark}.]" for remark, holds in remarks.items() if holds)
    media = tuple(
        Media(file.id, file.name, "image", piece.media_type, len(piece.content), converted=True, piece=place)
        for place, piece in enumerate(copy.pieces)
    )
    return Content(said, media, copy.damaged)


def _pictures(conn: Connection, file_id: str) -> jobs.Pictures:
    if not (stored := files.content(conn, file_id, converted=True)):
        raise Unread("it has been deleted")
    return msgspec.msgpack.decode(stored, type=jobs.Pictures)


def content(conn: Connection, media: Media) -> bytes:
    if media.category == "image":
        return _pictures(conn, media.file_id).pieces[media.piece].content
    if found := files.content(conn, media.file_id, converted=media.converted):
        return found
    raise Unread("it has been deleted")
