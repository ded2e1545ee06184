"""Has every channel catch up after a start, and drops what channels keep only for a while."""

from contextlib import suppress

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.privacy.stores import deliveries
from engine.sessions import catch_ups, held_messages
from engine.store import Store

HELD_SECONDS = 60


class ChannelCleanup(Service):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._looked_at = 0.0

    async def start(self, tasks: Tasks) -> None:
        with suppress(Unavailable):  # The channels then catch up at their interval.
            await self._store.write(catch_ups.ask_for_all)
        tasks.every(HELD_SECONDS, self.drop_held)
        tasks.every(3600, lambda: self._store.write(deliveries.drop_old))

    async def drop_held(self) -> None:
        """Drop the messages that were held at the previous check already. Time in an outage does not count."""
        before, self._looked_at = self._looked_at, 0
        found, now = await self._store.read(held_messages.look, before)
        if found:
            await self._store.write(held_messages.drop, before)
        self._looked_at = now
