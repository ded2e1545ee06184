"""Indexes messages in the background, so that no turn waits for it."""

from contextlib import suppress

from engine.errors import Unavailable
from router.search import index
from router.services import Service

INDEX_EVERY_SECONDS = 2
ERASE_EVERY_SECONDS = 600


class Search(Service):
    async def start(self) -> None:
        self.engine.tasks.every(INDEX_EVERY_SECONDS, self.catch_up)
        if not self.engine.store.shared:
            self.engine.tasks.every(ERASE_EVERY_SECONDS, self.erase_deleted_words)

    async def catch_up(self) -> None:
        with suppress(Unavailable):
            after: int | None = await self.engine.store.read(index.settled)
            while after is not None:
                after = await self.engine.store.write(index.add_batch, after)

    async def erase_deleted_words(self) -> None:
        with suppress(Unavailable):
            await index.erase_deleted_words(self.engine.store)


SERVICE = Search
