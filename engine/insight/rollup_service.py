"""Sums up the turns' counts in the background. Any replica sums those of all replicas, a crashed one's too."""

import asyncio
from contextlib import suppress

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.insight import rollup_steps
from engine.sessions import Change
from engine.store import Store

ROLLUP_EVERY_SECONDS = 2


class Insight(Service):
    def __init__(self, store: Store, tasks: Tasks, currency: str) -> None:
        self._store = store
        self._tasks = tasks
        self._currency = currency
        self._hurrying: asyncio.Task[None] | None = None
        self._failed = False

    async def start(self, tasks: Tasks) -> None:
        with suppress(Unavailable):
            await self._store.write(rollup_steps.check_prices)
        tasks.every(ROLLUP_EVERY_SECONDS, self._catch_up)

    async def _catch_up(self) -> None:
        with suppress(Unavailable):
            await rollup_steps.catch_up(self._store, self._currency)

    def notice_failure(self, change: Change) -> None:
        """Sum up at once after a failed turn, so that a broken canary does not go on until the next round."""
        if change.ended and any(event.name == "error" for event in change.events):
            self._failed = True
            if not self._hurrying or self._hurrying.done():
                self._hurrying = self._tasks.start(self._hurry())

    async def _hurry(self) -> None:
        while self._failed:
            self._failed = False
            with suppress(Unavailable):
                await self._store.write(rollup_steps.step, self._currency)
