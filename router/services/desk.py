"""Acts on the deadlines of those who wait for a person."""

from contextlib import suppress
from typing import TYPE_CHECKING

from channels.contract import Adapter
from engine import built_in_channels
from engine.abilities.handoff import Handoff
from engine.desk import waiting
from engine.errors import NotFound, Unavailable
from router.services import Service
from router.services.channels import Channels

if TYPE_CHECKING:
    from router.application import Application

SWEEP_SECONDS = 2


class Desk(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.engine.ability(Handoff).has_own_staff = self._has_own_staff  # Before the engine resumes any turn.

    async def start(self) -> None:
        self.engine.tasks.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        if self.app.pause.holds:
            return
        with suppress(Unavailable):
            for session_id in await self.engine.store.read(waiting.late):
                with suppress(NotFound):
                    await self.engine.transact(waiting.act_on_deadline, session_id)

    async def _has_own_staff(self, name: str) -> bool:
        channel = None if built_in_channels.is_built_in(name) else await self.app.service(Channels).current(name)
        return bool(channel and type(channel.adapter).transfer is not Adapter.transfer)


SERVICE = Desk
