"""What the team does with knowledge bases, each by its name: their settings, documents and web sources."""

from sqlalchemy import Connection

from engine.knowledge import answers, bases, contents, sources, versions
from engine.knowledge.answers import SavedAnswer, Saving
from engine.knowledge.bases import Base, KnowledgeBase, Size
from engine.knowledge.contents import Document, Hit, Import
from engine.knowledge.library import Library
from engine.knowledge.sources import SourceView, WebSource
from engine.store import Store, Vault, resources
from engine.store.resources import Precondition
from engine.usage import Progress


class KnowledgeEditor:
    def __init__(self, store: Store, vault: Vault, library: Library) -> None:
        self._store = store
        self._vault = vault
        self._library = library

    async def all_bases(self) -> list[Base]:
        return await self._store.read(bases.find_all)

    async def base(self, name: str) -> Base:
        return await self._store.lookup(bases.get, name)

    async def size(self, base: Base) -> Size:
        return await self._store.read(bases.size, base, self._library.space(base))

    async def save_base(self, name: str, settings: KnowledgeBase, precondition: Precondition) -> Base:
        def save(conn: Connection) -> Base:
            kind = KnowledgeBase.resource_kind
            precondition(kind, name, resources.updated_at(conn, kind, name))
            return bases.put(conn, self._vault, name, settings)

        base = await self._store.configure(save)
        self._library.jobs.wake()
        return base

    async def remove_base(self, name: str) -> None:
        base = await self.base(name)
        await self._store.configure(bases.remove, name)
        self._library.searcher.forget(base)
        self._library.jobs.wake()

    async def documents(
        self, name: str, containing: str, offset: int, limit: int, *, outdated: bool
    ) -> tuple[list[Document], list[Import]]:
        """A page of the base's documents, and the imports that are running."""
        base = await self.base(name)
        listed = await self._store.read(contents.listed, base, containing, offset, limit, outdated=outdated)
        return listed, await self._store.read(contents.imports, base)

    async def remove_document(self, name: str, filename: str) -> None:
        """Only an uploaded document can be removed. A fetched page goes with its source."""
        base = await self.base(name)
        await self._store.read(contents.get, base, "", filename)
        await self._store.write(versions.drop, base, versions.named(base, "", filename))
        await self._library.jobs.sweep(base)

    async def answer(self, name: str, document: str) -> SavedAnswer:
        return await self._store.read(answers.get, name, document)

    async def save_answer(self, saving: Saving) -> Document:
        """The base is created if need be."""
        await self._store.read(saving.check)  # A save that changes nothing never gets to its commit.
        return await self._library.put_document(saving.base, saving.file, saving.commit)

    async def passages(self, name: str, source: str, document: str, offset: int, limit: int) -> list[Hit]:
        return await self._store.read(contents.read, await self.base(name), source, document, offset, limit)

    async def search(self, name: str, query: str, limit: int, *, by_meaning: bool) -> tuple[list[Hit], str | None]:
        """Search as an agent does, but charge no agent for it."""
        return await self._library.search([await self.base(name)], query, limit, Progress(), by_meaning=by_meaning)

    async def web_sources(self, name: str) -> list[SourceView]:
        return await self._store.read(sources.find_all, await self.base(name))

    async def save_source(self, name: str, source: str, settings: WebSource, precondition: Precondition) -> SourceView:
        """The base is created if need be."""

        def save(conn: Connection) -> SourceView:
            base = bases.ensure(conn, self._vault, name)
            precondition("web source", source, sources.updated_at(conn, base, source))
            return sources.put(conn, base, source, settings)

        saved = await self._store.configure(save)
        self._library.jobs.wake()
        return saved

    async def refresh_source(self, name: str, source: str) -> SourceView:
        saved = await self._store.write(sources.request_refresh, await self.base(name), source)
        self._library.jobs.wake()
        return saved

    async def remove_source(self, name: str, source: str) -> None:
        await self._store.write(sources.remove, await self.base(name), source)
        self._library.jobs.wake()
