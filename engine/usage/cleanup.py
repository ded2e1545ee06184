"""Forgets the counts of network addresses and daily budgets once their periods are over."""

import time

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.store import Store
from engine.usage import budgets, quotas

SWEEP_SECONDS = 600


class UsageCleanup(Service):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def start(self, tasks: Tasks) -> None:
        tasks.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        await self._store.write(quotas.drop_renewed)
        await self._store.write(budgets.drop_past, time.time())
