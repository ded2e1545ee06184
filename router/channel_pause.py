"""Whether this process may reach the outside by itself. Only a restore begins a pause, and no server runs then."""

import asyncio
import logging

from engine.engine import Engine
from engine.errors import Unavailable
from engine.operations import channel_pause
from engine.waiting import patiently

log = logging.getLogger(__name__)

LOOK_SECONDS = 1
PAUSED = (
    "The channels are paused after a restore: no polling, webhooks, deliveries, alerts or unfinished turns. "
    "An owner resumes them in the console, or with `stellwerk resume`."
)


class Pause:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._over = asyncio.Event()

    @property
    def holds(self) -> bool:
        return not self._over.is_set()

    async def start(self) -> None:
        if found := await self._engine.store.read(channel_pause.find):
            log.warning("%s %s", PAUSED, " ".join(found.report))
            self._engine.tasks.start(self._await_other_replicas())
        else:
            self._over.set()

    async def wait(self) -> None:
        await self._over.wait()

    def refuse(self) -> None:
        if self.holds:
            raise Unavailable("channels_paused", PAUSED, retry_after=60)

    async def end(self, drop_undelivered: bool) -> bool:
        """Tells whether there was one."""
        ended = await self._engine.store.configure(channel_pause.end, drop_undelivered)
        self._go_on()
        return ended

    async def _await_other_replicas(self) -> None:
        while await patiently(lambda: self._engine.store.read(channel_pause.find)):
            await asyncio.sleep(LOOK_SECONDS)
        self._go_on()

    def _go_on(self) -> None:
        if self.holds:
            log.info("The channels have been resumed.")
            self._over.set()
            self._engine.runner.look_for_turns()
