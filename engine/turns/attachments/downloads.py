"""Fetching the attachments that a platform holds. It happens after the acknowledgement, within bounds."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, aclosing, closing
from functools import partial
from typing import Any

from sqlalchemy import Connection

from engine.base.byte_queue import SMALL
from engine.base.retries import insist
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Problem, TooLarge, TooMany, Unavailable
from engine.messages import BACKGROUND, Attachment
from engine.sessions import Change, Locked, Masker, Session, Transact
from engine.store import File, Spool, Spools, Store, files
from engine.usage import Quota, quotas

log = logging.getLogger(__name__)

DOWNLOAD_SECONDS = 60
DOWNLOADS_AT_ONCE = 8
PAUSES = (0.5, 1.5)
"""The seconds between the attempts at a download."""
PAUSES_FOR_A_LATE_FILE = (0.5, 1, 1.5, 2, 3, 4, 8)
"""The seconds between the attempts at a file that its platform has announced and is still storing."""

TOO_LARGE = "it is too large"
OVER_QUOTA = "no more files can be taken today"
NOT_FETCHED = "it could not be downloaded"
NOT_FETCHED_YET = "it could not be downloaded just now"

Downloader = Callable[[str, Attachment], Awaitable[AsyncIterator[bytes]]]
"""Takes a channel's name and one of its attachments. A failure that may pass is `Unavailable`."""

QuotasOf = Callable[[str, str], Awaitable[list[Quota]]]
"""Takes a channel's name and a message's sender."""


class Downloads(Service):
    def __init__(
        self, store: Store, spools: Spools, transact: Transact, downloader: Downloader, quotas_of: QuotasOf
    ) -> None:
        self._store = store
        self._spools = spools
        self._transact = transact
        self._downloader = downloader
        self._quotas_of = quotas_of
        self._slots: dict[str, asyncio.Semaphore] = {}

    async def start(self, tasks: Tasks) -> None:
        tasks.every(600, self.drop_unsent_uploads)

    async def fetch(
        self,
        session: Session,
        attachment: Attachment,
        largest: int,
        *,
        counted: bool = True,
        again: bool = False,
        masker: Masker | None = None,
    ) -> File:
        """A file that is `counted` is fetched only if its sender's and its channel's quotas have room for it.

        A file that a later turn tries `again` has had its time to be stored, and is waited for no longer than any
        other. With a `masker`, the file is text, of which only the masked form is stored.
        """
        assert attachment.id
        file = File(attachment.id, attachment.name, attachment.media_type, attachment.size or 0, None, None)
        limits = await self._quotas(session, file) if counted and file.media_type != BACKGROUND else []
        try:
            attempt = partial(self._download, session, attachment, largest, limits)
            spool = await insist(attempt, partial(_pause_after, may_be_late=not again))
        except TooLarge:
            file.problem = TOO_LARGE
        except TooMany:
            file.problem = OVER_QUOTA
            await self._transact(_tell_of_quota, session.id)
        except Exception as error:
            expected = isinstance(error, Problem | TimeoutError)
            log.warning("%s could not be downloaded: %s", file.id, error, exc_info=not expected)
            file.problem = NOT_FETCHED_YET if isinstance(error, Unavailable | TimeoutError) else NOT_FETCHED
        else:
            with closing(spool), closing(Spool(self._spools, session.id)) as masked:
                if masker:
                    await masked.write(masker.text((await spool.read()).decode(errors="replace")).encode())
                return await self._keep(session, file, masked if masker else spool)
        await self._store.write(files.keep, session.id, file)
        return file

    async def drop_unsent_uploads(self) -> None:
        for file_id in await self._store.read(files.unsent_too_long):
            await files.drop_unless_sent(self._store, file_id)

    async def _quotas(self, session: Session, file: File) -> list[Quota]:
        sender = await self._store.read(files.sender, session.id, file.id)
        return await self._quotas_of(session.channel, sender) if sender else []

    async def _download(self, session: Session, attachment: Attachment, largest: int, limits: list[Quota]) -> Spool:
        _check_size(attachment.size or 0, largest)
        slots = self._slots.setdefault(session.channel, asyncio.Semaphore(DOWNLOADS_AT_ONCE))
        with ExitStack() as on_failure:
            spool = on_failure.enter_context(closing(Spool(self._spools, session.id)))
            async with quotas.metered(self._store, limits, attachment.size or 0) as meter:
                chunks: Any = await self._downloader(session.channel, attachment)
                async with slots, asyncio.timeout(DOWNLOAD_SECONDS), aclosing(chunks):
                    async for chunk in chunks:
                        _check_size(spool.size + len(chunk), largest)
                        await spool.write(chunk)
                        await meter.reach(spool.size)
                await meter.settle(spool.size)
            on_failure.pop_all()
        return spool

    async def _keep(self, session: Session, file: File, spool: Spool) -> File:
        if file.media_type != BACKGROUND:
            opening = await spool.read(0, SMALL)
            file.size, file.media_type = spool.size, files.media_type_of(file.name, file.media_type, opening)
        if not await files.keep_download(self._store, session.id, file, spool, NOT_FETCHED_YET):
            file.problem = NOT_FETCHED_YET
        return file


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        raise TooLarge("attachment_too_large", f"The file has over {largest:,} bytes.")


def _tell_of_quota(conn: Connection, session_id: str) -> Change:
    """Files come in runs, which get one notice a minute."""
    locked = Locked.by_id(conn, session_id)
    if quotas.is_first_use(conn, f"told of uploads:{session_id}", 60):
        locked.notify("too_many_uploads")
    return locked.save()


def _pause_after(error: Exception, failures: int, *, may_be_late: bool) -> float | None:
    if not isinstance(error, Unavailable):
        return None
    pauses = PAUSES_FOR_A_LATE_FILE if may_be_late and error.code == "not_stored_yet" else PAUSES
    return pauses[failures - 1] if failures <= len(pauses) else None
