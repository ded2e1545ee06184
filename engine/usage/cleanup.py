"""Forgets the counts of quotas once their periods are over."""

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.store import Store
from engine.usage import quotas

SWEEP_SECONDS = 600


class UsageCleanup(Service):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def start(self, tasks: Tasks) -> None:
        tasks.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        await self._store.write(quotas.drop_renewed)
