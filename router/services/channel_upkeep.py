"""Has every channel catch up after a start, and drops what channels keep only for a while."""

from contextlib import suppress

from engine.errors import Unavailable
from engine.privacy.stores import deliveries
from engine.sessions import catch_ups, held
from router.services import Service

HELD_SECONDS = 60


class ChannelUpkeep(Service):
    _looked_at = 0.0

    async def start(self) -> None:
        with suppress(Unavailable):  # They then catch up at their interval.
            await self.engine.store.write(catch_ups.ask_for_all)
        self.engine.tasks.every(HELD_SECONDS, self.drop_held)
        self.engine.tasks.every(3600, lambda: self.engine.store.write(deliveries.drop_old))

    async def drop_held(self) -> None:
        """Those from before the last look. So an outage, in which the rest of a bundle cannot come, does not count."""
        before, self._looked_at = self._looked_at, 0
        found, now = await self.engine.store.read(held.look, before)
        if found:
            await self.engine.store.write(held.drop, before)
        self._looked_at = now


SERVICE = ChannelUpkeep
