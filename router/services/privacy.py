"""Carries out erasure and retention, and then scrubs the files of what was deleted."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engine.archives.shelf import Shelf
from engine.budgets import DAY
from engine.errors import Conflict, NotFound
from engine.privacy import erasure, groups, retention, scrubs
from engine.store import reserve
from engine.tables.archives import archives
from engine.tables.sessions import sessions
from router.search import index
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

LOOK_SECONDS = 60


class Privacy(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.sweeps: list[Callable[[], Awaitable[Any]]] = []
        """A service that keeps files outside the database adds what removes those whose rows are gone."""
        self._scrubbing = asyncio.Lock()
        self._expired_on: float | None = None

    async def start(self) -> None:
        self.engine.tasks.every(LOOK_SECONDS, self._look)

    async def erase(self, contact: str, shelf: Shelf) -> int:
        """Gives the number of sessions. If it is cut off, the contact is still there, to be erased again."""
        store, count = self.engine.store, 0
        while True:
            for session_id, sender in (await store.read(erasure.sessions_with, contact)).items():
                with suppress(NotFound):
                    if sender:
                        await self.engine.transact(groups.erase_sender, session_id, sender)
                    else:
                        await self.engine.transact(erasure.delete_on_request, session_id)
                        self.engine.forget(session_id)
                    count += 1
            for session_id, sender in (await store.read(erasure.archives_with, contact)).items():
                if not sender:  # Their own go with the last step.
                    continue
                with suppress(NotFound, Conflict):  # It may be gone by now, or in use again.
                    await shelf.restore(session_id)
                    await self.engine.transact(groups.erase_sender, session_id, sender)
                    await shelf.archive(session_id)
            if await store.write(erasure.delete_contact, contact):
                await self.scrub()
                return count

    async def expire(self) -> None:
        store = self.engine.store
        for agent, cutoff in (await store.read(retention.cutoffs)).items():
            async for ids in self._batches(retention.idle, sessions, agent, cutoff):
                for session_id in ids:
                    with suppress(NotFound):
                        await self.engine.transact(erasure.delete_session, session_id, cutoff)
            async for ids in self._batches(retention.idle, archives, agent, cutoff):
                await store.write(erasure.delete_archives, ids, archives.c.updated_at < cutoff)
            async for ids in self._batches(retention.next_contacts, agent):
                await store.write(retention.expire_contacts, ids, agent, cutoff)
        await store.write(retention.drop_orphans)
        await self.scrub()

    async def scrub(self) -> None:
        """Erasures that come while one scrub runs share the next."""
        store = self.engine.store
        async with self._scrubbing:
            if mark := await store.read(scrubs.due):
                for sweep in self.sweeps:
                    await sweep()
                await index.erase_deleted_words(store)
                await store.scrub()
                await store.write(scrubs.done, mark)

    async def _look(self) -> None:
        """Retention runs once a day, since each scrub reads all of SQLite's file."""
        with reserve.allowed():
            if (today := time.time() // DAY) != self._expired_on and not self.app.pause.holds:
                await self.expire()
                self._expired_on = today
            await self.scrub()

    async def _batches(self, page: Callable[..., list[str]], *args: Any) -> AsyncIterator[list[str]]:
        ids = [""]
        while ids := await self.engine.store.read(page, *args, ids[-1]):
            yield ids


SERVICE = Privacy
