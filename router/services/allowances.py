"""Forgets the counts of network addresses once their periods are over."""

from engine import allowances
from router.services import Service

SWEEP_SECONDS = 600


class Allowances(Service):
    async def start(self) -> None:
        self.engine.tasks.every(SWEEP_SECONDS, lambda: self.engine.store.write(allowances.drop_renewed))


SERVICE = Allowances
