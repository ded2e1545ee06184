"""The copy of an attachment that the model gets: a scaled image, or a file's text.

It is made once, when a turn first needs it, and is kept beside the original.
"""

import asyncio
import logging

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from engine.base.service import Service
from engine.base.text import SHORTENED, shorten
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.messages import Media
from engine.sessions import Masker
from engine.store import File, Spools, Store, file_pieces, files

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


class Copies(Service):
    def __init__(self, store: Store, spools: Spools) -> None:
        self._store = store
        self._spools = spools
        self._worker = Workers(1, niceness=5, idle_seconds=20, memory_bytes=WORKER_BYTES, seconds=WORKER_SECONDS)
        self._one_original = asyncio.Lock()
        """A second attempt gets a new worker, which no other file has used."""

    async def close(self) -> None:
        await self._worker.close()

    async def make(self, file: File, masker: Masker) -> bool:
        """Tells whether the file could be converted. If not, an empty copy keeps it from being tried again."""
        async with self._one_original:
            try:
                copy = await self._converted(file, masker)
                if not copy:  # The worker may have been ended from outside, or its memory used up by earlier files.
                    await self._worker.close()
                    copy = await self._converted(file, masker)
            except OSError as error:
                log.warning("No worker process could be started for %s: %s", file.id, error)
                raise Unread("it could not be opened just now") from None
            await self._store.write(file_pieces.write, file.id, copy, converted=True)
            return bool(copy)

    async def _converted(self, file: File, masker: Masker) -> bytes:
        original = file_pieces.one_by_one(self._store, file.id)
        try:
            if files.category(file.media_type) == "image":
                return msgspec.msgpack.encode(await self._worker.ask(jobs.Scale(b""), jobs.Pictures, original))
            async with self._spools.in_memory(file.size):  # The worker holds it whole, if only for a moment.
                excerpt = await self._worker.ask(jobs.Decode(b""), jobs.Excerpt, original)
            return (await asyncio.to_thread(masker.text, excerpt.text)).encode()
        except (Invalid, TooLarge) as error:
            log.info("%s could not be converted: %s", file.id, error)
            return b""


async def original(store: Store, file: File) -> bytes:
    if content := await store.read(file_pieces.read, file.id):
        return content
    raise Unread("it is empty")


def sizes(conn: Connection, file_id: str) -> tuple[int | None, int | None]:
    """The sizes of the original and of the copy, which has None until it is made, and 0 if it cannot be made."""
    return file_pieces.size(conn, file_id), file_pieces.size(conn, file_id, converted=True)


def text(conn: Connection, file: File, limit: int) -> Content:
    kept = shorten(f"[Attached file {file.name!r}]\n{_stored(conn, file).decode()}", limit)
    return Content(kept, partial=SHORTENED in kept)


def image(conn: Connection, file: File) -> Content:
    stored = _stored(conn, file)
    copy = msgspec.msgpack.decode(stored, type=jobs.Pictures)
    remarks = {
        f"is long, and is shown in {len(copy.pieces)} overlapping pieces, in order": len(copy.pieces) > 1,
        "is an animation, of which only the first frame is shown": copy.animated,
        "is damaged, and a part of it is missing": copy.damaged,
    }
    said = "\n".join(f"[The image {file.name!r} {remark}.]" for remark, holds in remarks.items() if holds)
    media = tuple(
        Media(file.id, file.name, "image", piece.media_type, len(piece.content), stored.index(piece.content))
        for piece in copy.pieces
    )
    return Content(said, media, copy.damaged)


def _stored(conn: Connection, file: File) -> bytes:
    if found := file_pieces.read(conn, file.id, converted=True):
        return found
    raise Unread("it has been deleted")
