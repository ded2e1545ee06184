"""Fetching the attachments that a platform holds. It happens after the acknowledgement, within bounds."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from engine import files
from engine.errors import Problem, Unavailable
from engine.files import File
from engine.messages import BACKGROUND, Attachment
from engine.sessions.work import Session
from engine.waiting import insist

if TYPE_CHECKING:
    from engine.engine import Engine

log = logging.getLogger(__name__)

DOWNLOAD_SECONDS = 60
DOWNLOADS_AT_ONCE = 8
PAUSES = (0.5, 1.5)
"""In seconds, between attempts."""

TOO_LARGE = "it is too large"
NOT_FETCHED = "it could not be downloaded"
NOT_FETCHED_YET = "it could not be downloaded just now"

Downloader = Callable[[str, Attachment], Awaitable[AsyncIterator[bytes]]]
"""Takes a channel's name and one of its attachments. A failure that may pass is `Unavailable`."""


class Downloads:
    def __init__(self, engine: "Engine") -> None:
        self._store = engine.store
        self._slots: dict[str, asyncio.Semaphore] = {}
        self.downloader: Downloader | None = None

    async def fetch(self, session: Session, attachment: Attachment, largest: int) -> File:
        assert attachment.id
        file = File(attachment.id, attachment.name, attachment.media_type, attachment.size or 0, None, None)
        content = None
        try:
            if file.size <= largest:
                content = await insist(partial(self._content, session.channel, attachment, largest), _pause_after)
            file.problem = TOO_LARGE if content is None else None
        except Exception as error:
            expected = isinstance(error, Problem | TimeoutError)
            log.warning("%s could not be downloaded: %s", file.id, error, exc_info=not expected)
            file.problem = NOT_FETCHED_YET if isinstance(error, Unavailable | TimeoutError) else NOT_FETCHED
        if content is not None and file.media_type != BACKGROUND:
            file.size, file.media_type = len(content), files.media_type_of(file.name, file.media_type, content)
        await self._store.write(files.keep, session.id, file, content)
        return file

    async def drop_unsent_uploads(self) -> None:
        for file_id in await self._store.read(files.unsent_too_long):
            await self._store.write(files.drop_unsent, file_id)

    async def _content(self, channel: str, attachment: Attachment, largest: int) -> bytes | None:
        assert self.downloader
        content = bytearray()
        slots = self._slots.setdefault(channel, asyncio.Semaphore(DOWNLOADS_AT_ONCE))
        chunks: Any = await self.downloader(channel, attachment)
        async with slots, asyncio.timeout(DOWNLOAD_SECONDS), aclosing(chunks):
            async for chunk in chunks:
                content += chunk
                if len(content) > largest:
                    return None
        return bytes(content)


def _pause_after(error: Exception, failures: int) -> float | None:
    return PAUSES[failures - 1] if isinstance(error, Unavailable) and failures <= len(PAUSES) else None
