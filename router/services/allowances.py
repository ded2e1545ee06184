"""Forgets the counts of network addresses and daily budgets once their periods are over."""

import time

from engine import allowances, budgets
from router.services import Service

SWEEP_SECONDS = 600


class Allowances(Service):
    async def start(self) -> None:
        self.engine.tasks.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        await self.engine.store.write(allowances.drop_renewed)
        await self.engine.store.write(budgets.drop_past, time.time())


SERVICE = Allowances
