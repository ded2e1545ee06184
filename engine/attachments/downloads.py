"""Fetching the attachments that a platform holds. It happens after the acknowledgement, within bounds."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, aclosing, closing
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from engine import allowances, files
from engine.allowances import Allowance
from engine.errors import Problem, TooLarge, TooMany, Unavailable
from engine.files import File
from engine.messages import BACKGROUND, Attachment
from engine.sessions.locked import Locked
from engine.sessions.work import Change, Session
from engine.spools import Spool
from engine.waiting import insist

if TYPE_CHECKING:
    from engine.engine import Engine

log = logging.getLogger(__name__)

DOWNLOAD_SECONDS = 60
DOWNLOADS_AT_ONCE = 8
PAUSES = (0.5, 1.5)
"""In seconds, between attempts."""
PAUSES_FOR_A_LATE_FILE = (0.5, 1, 1.5, 2, 3, 4, 8)
"""The same, for one that its platform has announced and is still storing."""

TOO_LARGE = "it is too large"
OVER_ALLOWANCE = "no more files can be taken today"
NOT_FETCHED = "it could not be downloaded"
NOT_FETCHED_YET = "it could not be downloaded just now"

Downloader = Callable[[str, Attachment], Awaitable[AsyncIterator[bytes]]]
"""Takes a channel's name and one of its attachments. A failure that may pass is `Unavailable`."""

AllowancesOf = Callable[[str, str], Awaitable[list[Allowance]]]
"""Takes a channel's name and a message's sender."""


class Downloads:
    def __init__(self, engine: "Engine") -> None:
        self._store = engine.store
        self._spools = engine.spools
        self._transact = engine.transact
        self._slots: dict[str, asyncio.Semaphore] = {}
        self.downloader: Downloader | None = None
        self.allowances_of: AllowancesOf | None = None

    async def fetch(
        self, session: Session, attachment: Attachment, largest: int, *, counted: bool = True, again: bool = False
    ) -> File:
        """One that is `counted` is fetched only if its sender's and its channel's allowances have room for it.

        One that a later turn tries `again` has had its time to be stored, and is waited for no longer than any other.
        """
        assert attachment.id
        file = File(attachment.id, attachment.name, attachment.media_type, attachment.size or 0, None, None)
        limits = await self._allowances(session, file) if counted and file.media_type != BACKGROUND else []
        try:
            attempt = partial(self._download, session, attachment, largest, limits)
            spool = await insist(attempt, partial(_pause_after, may_be_late=not again))
        except TooLarge:
            file.problem = TOO_LARGE
        except TooMany:
            file.problem = OVER_ALLOWANCE
            await self._transact(_tell_of_allowance, session.id)
        except Exception as error:
            expected = isinstance(error, Problem | TimeoutError)
            log.warning("%s could not be downloaded: %s", file.id, error, exc_info=not expected)
            file.problem = NOT_FETCHED_YET if isinstance(error, Unavailable | TimeoutError) else NOT_FETCHED
        else:
            with closing(spool):
                async with self._spools.in_memory(spool.size):
                    return await self._keep(session, file, await spool.read())
        return await self._keep(session, file, None)

    async def drop_unsent_uploads(self) -> None:
        for file_id in await self._store.read(files.unsent_too_long):
            while await self._store.write(files.drop_unsent, file_id):
                pass

    async def _allowances(self, session: Session, file: File) -> list[Allowance]:
        sender = await self._store.read(files.sender, session.id, file.id)
        return await self.allowances_of(session.channel, sender) if sender and self.allowances_of else []

    async def _download(self, session: Session, attachment: Attachment, largest: int, limits: list[Allowance]) -> Spool:
        assert self.downloader
        _check_size(attachment.size or 0, largest)
        slots = self._slots.setdefault(session.channel, asyncio.Semaphore(DOWNLOADS_AT_ONCE))
        with ExitStack() as on_failure:
            spool = on_failure.enter_context(closing(Spool(self._spools, session.id)))
            async with allowances.metered(self._store, limits, attachment.size or 0) as meter:
                chunks: Any = await self.downloader(session.channel, attachment)
                async with slots, asyncio.timeout(DOWNLOAD_SECONDS), aclosing(chunks):
                    async for chunk in chunks:
                        _check_size(spool.size + len(chunk), largest)
                        await spool.write(chunk)
                        await meter.reach(spool.size)
                await meter.settle(spool.size)
            on_failure.pop_all()
        return spool

    async def _keep(self, session: Session, file: File, content: bytes | None) -> File:
        if content is not None and file.media_type != BACKGROUND:
            file.size, file.media_type = len(content), files.media_type_of(file.name, file.media_type, content)
        await self._store.write(files.keep, session.id, file, content)
        return file


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        raise TooLarge("attachment_too_large", f"The file has over {largest:,} bytes.")


def _tell_of_allowance(conn: Connection, session_id: str) -> Change:
    """Files come in runs, which get one notice a minute."""
    locked = Locked.by_id(conn, session_id)
    if allowances.is_first_use(conn, f"told of uploads:{session_id}", 60):
        locked.notify("too_many_uploads")
    return locked.save()


def _pause_after(error: Exception, failures: int, *, may_be_late: bool) -> float | None:
    if not isinstance(error, Unavailable):
        return None
    pauses = PAUSES_FOR_A_LATE_FILE if may_be_late and error.code == "not_stored_yet" else PAUSES
    return pauses[failures - 1] if failures <= len(pauses) else None
