"""Request bodies with attachments. Their content is in memory only while it is sent, not while the model answers."""

import asyncio
import base64
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp.abc import AbstractStreamWriter
from aiohttp.payload import Payload
from sqlalchemy import Connection

from engine.base.byte_queue import ByteQueue
from engine.messages import PLACEHOLDER_MARK, Entry, Media
from engine.models.answers import ModelError
from engine.store import Store, file_pieces

REQUEST_BYTES = 25 * 2**20
"""The most bytes of attachments in one request. The largest attachment that an agent can accept fits."""
LIGHT_BYTES = 8 * 2**20
"""Requests up to this size, as with photos and voice notes, never wait behind larger ones."""

_SLICE = 3 * 2**16
"""A multiple of three, so that the slices' base64 can be joined."""


class Bodies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.light, self.heavy = ByteQueue(LIGHT_BYTES), ByteQueue(REQUEST_BYTES)

    @asynccontextmanager
    async def filled(self, json: bytes, entries: list[Entry]) -> AsyncIterator[bytes | Payload]:
        """The body for one request, with each `Media.placeholder` replaced. It waits until memory has room."""
        media = {each.placeholder: each for entry in entries for each in entry.media}
        if not media:
            yield json
            return
        parts = json.split(PLACEHOLDER_MARK.encode())
        sent = [media[f"{PLACEHOLDER_MARK}{name.decode()}{PLACEHOLDER_MARK}"] for name in parts[1::2]]
        size = sum(each.size for each in sent)
        async with AsyncExitStack() as held:
            await held.enter_async_context((self.light if size <= LIGHT_BYTES else self.heavy).turn(size))
            contents = [each.content or await self._store.read(_content, each) for each in sent]
            held.callback(contents.clear)
            yield _Body(parts[::2], contents, held.aclose)


def _content(conn: Connection, media: Media) -> bytes:
    if not (stored := file_pieces.read(conn, media.file_id, converted=media.copy_from is not None)):
        raise ModelError("final", "An attachment was deleted during the turn.")
    start = media.copy_from or 0
    return stored[start : start + media.size]


class _Body(Payload):
    """JSON with base64 between its parts, encoded a slice at a time. It can be written once."""

    _autoclose = True

    def __init__(self, parts: list[bytes], contents: list[bytes], written: Callable[[], Awaitable[None]]) -> None:
        super().__init__(None, content_type="application/json")
        self._parts, self._contents, self._written = parts, contents, written
        self._size = sum(map(len, parts)) + sum(-(-len(content) // 3) * 4 for content in contents)

    async def write(self, writer: AbstractStreamWriter) -> None:
        self._consumed = True
        for part in self._parts[:-1]:
            await writer.write(part)
            for start in range(0, len(self._contents[0]), _SLICE):
                await writer.write(base64.b64encode(self._contents[0][start : start + _SLICE]))
                await asyncio.sleep(0)  # A fast reader never makes the writer wait.
            del self._contents[0]
        await self._written()
        await writer.write(self._parts[-1])

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        raise TypeError("A body with attachments can only be written.")
