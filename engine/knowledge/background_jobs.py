"""What goes on in the background: refreshing web sources, embedding and indexing what needs it, and sweeping."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Protocol

from sqlalchemy import Connection

from engine.base.retries import wait_for_news
from engine.base.tasks import Tasks
from engine.documents.workers import Workers
from engine.errors import Conflict, NotFound, Unavailable
from engine.guard import Guard
from engine.knowledge import bases, leases, reindex, sources, versions
from engine.knowledge.bulk import Bulk
from engine.knowledge.file_import import File, Imported
from engine.knowledge.sources import Outcome, Run
from engine.store import Store

if TYPE_CHECKING:
    from engine.knowledge.embedder import Embedder

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 30
REFRESHES_AT_ONCE = 2
EMBEDDING_WAIT_SECONDS = 20


class Importer(Protocol):
    """What the background work asks of the library."""

    @property
    def embedder(self) -> "Embedder": ...

    def space(self, base: bases.Base) -> str | None: ...

    async def take_in(self, base: bases.Base, file: File, fence: Callable[[Connection], None] = ...) -> Imported: ...


class BackgroundJobs:
    def __init__(self, store: Store, guard: Guard, bulk: Bulk, readers: Workers, importer: Importer) -> None:
        self._store = store
        self._guard = guard
        self._bulk = bulk
        self._readers = readers
        self._importer = importer
        self._tasks = Tasks()
        self._wanted = asyncio.Event()
        self._refreshes: set[asyncio.Task[None]] = set()
        self._embedding: asyncio.Task[None] | None = None

    async def start(self) -> None:
        if self._store.alone:
            await self._store.write(versions.abandon_stale, at_once=True)
            await self._store.write(sources.release_all)
        self._tasks.every(0, self._look)
        self._tasks.start(self._index_anew())
        self.wake()

    async def close(self) -> None:
        await self._tasks.cancel()

    def wake(self) -> None:
        self._wanted.set()

    async def sweep(self, base: bases.Base | None = None) -> None:
        more = await self._store.read(versions.any_not_live)
        while more:
            more = await self._bulk.write(versions.sweep_some, base)

    async def embed_soon(self, base: bases.Base, space: str, document: int) -> None:
        """Wait a while for a document's vectors. A long document or a slow model goes on in the background."""

        async def fill() -> None:
            with suppress(NotFound, Unavailable):
                await self._importer.embedder.fill(base, space, document)

        await asyncio.wait([self._tasks.start(fill())], timeout=EMBEDDING_WAIT_SECONDS)

    async def _look(self) -> None:
        await wait_for_news(self._wanted, LOOK_EVERY_SECONDS)
        with suppress(Unavailable):
            while len(self._refreshes) < REFRESHES_AT_ONCE and await self._store.read(sources.any_due):
                if not (run := await self._store.write(sources.claim)):
                    break
                self._refreshes.add(task := self._tasks.start(self._refresh(run)))
                task.add_done_callback(self._refreshed)
            if not self._embedding or self._embedding.done():
                self._embedding = self._tasks.start(self._embed())
            if await self._store.read(versions.any_not_live):
                await self._store.write(versions.abandon_stale)
                await self.sweep()

    def _refreshed(self, task: "asyncio.Task[None]") -> None:
        self._refreshes.discard(task)
        self.wake()

    async def _refresh(self, run: Run) -> None:
        from engine.knowledge.crawl import Crawl

        with suppress(Conflict, NotFound, Unavailable):  # The refresh is another's by now, or falls due with its lease.
            try:
                crawl = Crawl(run, self._store, self._guard, self._readers, self._importer.take_in)
                with leases.renewing(self._store, lambda conn: sources.hold(conn, run)):
                    outcome = await crawl.refresh()
            except (Conflict, NotFound, Unavailable):
                raise
            except Exception:
                log.exception("The refresh of %s in %s broke", run.name, run.base.name)
                outcome = Outcome("The refresh broke off. The server's log has the cause.")
            await self._store.write(sources.finish, run, outcome)

    async def _index_anew(self) -> None:
        work = partial(reindex.index_anew, self._bulk, self._readers)
        while True:
            with suppress(Unavailable):
                if await self._store.read(reindex.waiting):
                    await self._store.exclusively("index anew", work, waiting=lambda: None)
                return
            await asyncio.sleep(LOOK_EVERY_SECONDS)

    async def _embed(self) -> None:
        with suppress(NotFound, Unavailable):
            while any([await self._embed_some(base) for base in await self._store.lookup(bases.find_all)]):
                pass

    async def _embed_some(self, base: bases.Base) -> bool:
        if not (space := self._importer.space(base)):
            return False
        from engine.knowledge import vectors

        waiting = await self._store.read(vectors.waiting, base, space)
        for document in waiting:
            if not await self._importer.embedder.fill(base, space, document):
                return False
        return bool(waiting)
