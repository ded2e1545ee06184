"""The knowledge bases at work: taking documents in, and searching them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from engine.base.ids import digest
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.guard import Guard
from engine.knowledge import bases, contents, file_import
from engine.knowledge.background_jobs import BackgroundJobs
from engine.knowledge.bases import Base
from engine.knowledge.bulk import Bulk
from engine.knowledge.contents import Document, Hit
from engine.knowledge.file_import import File, Imported
from engine.knowledge.scans import Scans
from engine.models import Models
from engine.store import Store, Vault
from engine.usage import Progress

if TYPE_CHECKING:
    from engine.knowledge.embedder import Embedder
    from engine.knowledge.searcher import Searcher

DOWNLOAD_SECONDS = 3 * 3600
"""The first embedding downloads the local model. A download that is broken off begins again from its first byte."""


class Library(Service):
    def __init__(self, store: Store, vault: Vault, guard: Guard, models: Models, local_model: str) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard
        self._models = models
        self._local_model = local_model
        self.readers = Workers(2, niceness=5, idle_seconds=20)
        self._for_passages = Workers(1, niceness=5, idle_seconds=20, seconds=DOWNLOAD_SECONDS)
        self._for_queries = Workers(1, niceness=0, idle_seconds=3600, seconds=DOWNLOAD_SECONDS)
        self._scans = Scans(store, models, self.readers)
        self.bulk = Bulk(store)
        self.jobs = BackgroundJobs(store, guard, self.bulk, self.readers, self)

    async def start(self, tasks: Tasks) -> None:
        await self.jobs.start()

    async def close(self) -> None:
        await self.jobs.close()
        for workers in (self.readers, self._for_passages, self._for_queries):
            await workers.close()

    async def search(
        self,
        among: Sequence[Base],
        query: str,
        limit: int,
        progress: Progress,
        *,
        by_meaning: bool = True,
        strict: bool = False,
    ) -> tuple[list[Hit], str | None]:
        """The best passages first, and the reason if search by meaning failed. `progress` pays for the embedding.

        With `strict`, only passages that bear on the query are given: a word in common is not enough.
        """
        spaces = [(base, self.space(base) if by_meaning else None) for base in among]
        return await self.searcher.search(spaces, query, limit, progress, strict=strict)

    async def put_document(
        self, name: str, file: File, fence: Callable[[Connection], None] = lambda _: None
    ) -> Document:
        """Add or replace a document, and create the base if need be. It is searchable when this returns."""
        store = self._store
        known = await store.lookup(bases.find, name)
        base = known or await store.configure(bases.ensure, self._vault, name)
        try:
            await self.take_in(base, file, fence)
        except Exception:
            if not known:
                await store.configure(bases.remove_if_untouched, name)
            raise
        return await store.read(contents.get, base, "", file.name)

    async def check_document(self, file: File, *, with_vision: bool) -> None:
        await file_import.check(self.readers, file, with_vision=with_vision)

    async def take_in(self, base: Base, file: File, fence: Callable[[Connection], None] = lambda _: None) -> Imported:
        store = self._store
        found = await file_import.take_in(self.bulk, self.readers, self._scans, base, file, fence)
        await self.jobs.sweep(base)
        if (space := self.space(base)) and (document := await store.read(contents.find, base, file.source, file.name)):
            await self.jobs.embed_soon(base, space, document.id)
        return found

    def space(self, base: Base) -> str | None:
        """Names the base's embedding model. Vectors of different spaces are never compared."""
        if base.settings.local_embeddings:
            return digest(f"{self._local_model} {jobs.EMBEDDING_METHOD}")[:12]
        if profile := base.profile:
            return digest(f"{profile.base_url} {profile.model} {sorted(profile.parameters.items())}")[:12]
        return base.settings.embedding_profile and "missing"

    @cached_property
    def embedder(self) -> "Embedder":
        from engine.knowledge.embedder import Embedder  # NumPy takes 0.1 s and 15 MB to load.

        return Embedder(self._guard, self._models, self.bulk, self._local_model, self._for_passages, self._for_queries)

    @cached_property
    def searcher(self) -> "Searcher":
        from engine.knowledge.searcher import Searcher

        return Searcher(self._store, self.embedder)
