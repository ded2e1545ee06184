"""Indexes messages in the background, so that no turn waits for it."""

from contextlib import suppress

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.search import index
from engine.store import Store

INDEX_EVERY_SECONDS = 2
ERASE_EVERY_SECONDS = 600


class Indexer(Service):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def start(self, tasks: Tasks) -> None:
        tasks.every(INDEX_EVERY_SECONDS, self.catch_up)
        if not self._store.shared:
            tasks.every(ERASE_EVERY_SECONDS, self.erase_deleted_words)

    async def catch_up(self) -> None:
        with suppress(Unavailable):
            after = await self._store.read(index.where_to_go_on)
            while after is not None:
                after = await self._store.write(index.add_batch, after)

    async def erase_deleted_words(self) -> None:
        with suppress(Unavailable):
            await index.erase_deleted_words(self._store)
