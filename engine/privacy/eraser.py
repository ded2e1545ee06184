"""Carries out erasure and retention, and then scrubs the files of what was deleted."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Protocol

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.base.units import DAY
from engine.errors import Conflict, NotFound
from engine.privacy import erasure, groups, retention
from engine.search import index
from engine.sessions import RestorePause, Transact
from engine.store import Store, reserve, scrubs
from engine.store.tables.archives import archives
from engine.store.tables.sessions import sessions

LOOK_SECONDS = 60


class Archives(Protocol):
    async def archive(self, session_id: str) -> None: ...

    async def restore(self, session_id: str) -> None: ...

    async def key_events_opened_in(self, session_id: str) -> list[str]: ...

    async def sweep(self) -> None:
        """Delete the files of archives whose rows are gone."""


class Eraser(Service):
    def __init__(
        self, store: Store, transact: Transact, forget: Callable[[str], None], archiver: Archives, pause: RestorePause
    ) -> None:
        self._store = store
        self._transact = transact
        self._forget = forget
        self._archives = archiver
        self._pause = pause
        self._scrubbing = asyncio.Lock()
        self._expired_on: float | None = None

    async def start(self, tasks: Tasks) -> None:
        tasks.every(LOOK_SECONDS, self._look)

    async def erase(self, contact: str) -> int:
        """Gives the number of sessions. If it is cut off, the contact is still there, to be erased again."""
        store, count = self._store, 0
        while True:
            for session_id, sender in (await store.read(erasure.sessions_with, contact)).items():
                with suppress(NotFound):
                    if sender:
                        await self._transact(groups.erase_sender, session_id, sender)
                    else:
                        await self._transact(erasure.delete_on_request, session_id)
                        self._forget(session_id)
                    count += 1
            for session_id, sender in (await store.read(erasure.archives_with, contact)).items():
                if not sender:  # The contact's own archives go with the last step.
                    continue
                with suppress(NotFound, Conflict):  # It may be gone by now, or in use again.
                    await self._archives.restore(session_id)
                    await self._transact(groups.erase_sender, session_id, sender)
                    await self._archives.archive(session_id)
            if await store.write(erasure.delete_contact, contact):
                await self.scrub()
                return count

    async def erase_session(self, session_id: str) -> None:
        """Delete one session, with the key events that were opened in it."""
        await self._transact(erasure.delete_on_request, session_id)
        self._forget(session_id)
        await self.scrub()

    async def erase_archive(self, session_id: str) -> None:
        """Delete one archived session, with the key events that were opened in it."""
        opened = await self._archives.key_events_opened_in(session_id)
        await self._store.write(erasure.delete_archive_on_request, session_id, opened)
        await self.scrub()

    async def expire(self) -> None:
        store = self._store
        for agent, cutoff in (await store.read(retention.cutoffs)).items():
            async for ids in self._batches(retention.idle, sessions, agent, cutoff):
                for session_id in ids:
                    with suppress(NotFound):
                        await self._transact(erasure.delete_session, session_id, cutoff)
            async for ids in self._batches(retention.idle, archives, agent, cutoff):
                await store.write(erasure.delete_archives, ids, archives.c.updated_at < cutoff)
            async for ids in self._batches(retention.next_contacts, agent):
                await store.write(retention.expire_contacts, ids, agent, cutoff)
        await store.write(retention.drop_orphans)
        await self.scrub()

    async def scrub(self) -> None:
        """Erasures that come while one scrub runs share the next."""
        store = self._store
        async with self._scrubbing:
            if mark := await store.read(scrubs.due):
                await self._archives.sweep()
                await index.erase_deleted_words(store)
                await store.scrub()
                await store.write(scrubs.done, mark)

    async def _look(self) -> None:
        """Retention runs once a day, since each scrub reads all of SQLite's file."""
        with reserve.allowed():
            if (today := time.time() // DAY) != self._expired_on and not self._pause.holds:
                await self.expire()
                self._expired_on = today
            await self.scrub()

    async def _batches(self, page: Callable[..., list[str]], *args: Any) -> AsyncIterator[list[str]]:
        ids = [""]
        while ids := await self._store.read(page, *args, ids[-1]):
            yield ids
