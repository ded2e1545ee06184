"""Sums up the turns' tallies in the background. Any replica takes those of all, a crashed one's too."""

import asyncio
from contextlib import suppress

from engine.errors import Unavailable
from engine.insight import upkeep
from engine.sessions.work import Change
from router.services import Service

FOLD_EVERY_SECONDS = 2


class Insight(Service):
    _hurrying: asyncio.Task[None] | None = None
    _failed = False

    async def start(self) -> None:
        with suppress(Unavailable):
            await self.engine.store.write(upkeep.check_prices)
        self.engine.tasks.every(FOLD_EVERY_SECONDS, self._catch_up)
        self.engine.observers.append(self._notice_failure)

    async def _catch_up(self) -> None:
        with suppress(Unavailable):
            await upkeep.catch_up(self.engine.store, self.engine.settings.currency)

    def _notice_failure(self, change: Change) -> None:
        """A broken canary must not go on until the next round."""
        if change.ended and any(event.name == "error" for event in change.events):
            self._failed = True
            if not self._hurrying or self._hurrying.done():
                self._hurrying = self.engine.tasks.start(self._hurry())

    async def _hurry(self) -> None:
        while self._failed:
            self._failed = False
            with suppress(Unavailable):
                await self.engine.store.write(upkeep.step, self.engine.settings.currency)


SERVICE = Insight
