"""Posts alerts, and raises those about broken channels and daily budgets."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from channels.config import Channel
from engine import budgets, built_in_channels, resources
from engine.budgets import DAY
from engine.desk import alerts
from engine.desk.alerts import Alert
from engine.errors import Unavailable
from engine.resources import Stored
from engine.store import reserve
from router.alerts import posting
from router.alerts.posting import Recipient
from router.alerts.targets import AlertTarget, AlertWebhooks
from router.services import Service
from router.services.channels import Channels
from router.services.outbox import Outbox

if TYPE_CHECKING:
    from router.application import Application

POST_SECONDS = 2
LOOK_SECONDS = 30
REMIND_SECONDS = 6 * 3600
NEARLY_SPENT = 0.8


class Alerts(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self._troubled: set[str] = set()

    async def start(self) -> None:
        engine = self.engine
        self.app.service(Outbox).built_in[built_in_channels.ALERTS] = AlertWebhooks(
            engine.store, engine.vault, engine.guard
        )
        engine.tasks.every(POST_SECONDS, self.post)
        engine.tasks.every(LOOK_SECONDS, self.look)

    async def post(self) -> None:
        with suppress(Unavailable), reserve.allowed():
            if await self.engine.store.read(alerts.any_new):
                found = [await self.recipient(each.name, each.value) for each in await self._targets()]
                await self.engine.store.write(posting.post_new, list(filter(None, found)), self.app.settings.public_url)
                await self.app.service(Outbox).sweep()

    async def recipient(self, name: str, target: AlertTarget) -> Recipient | None:
        """None if its channel is gone, or cannot write to that chat."""
        if not (target.channel and target.chat):
            return Recipient(name, target, {"to": name})
        channel = await self.app.service(Channels).current(target.channel)
        address = channel.adapter.address_of(target.chat) if channel else None
        return Recipient(name, target, address) if address else None

    async def look(self) -> None:
        with suppress(Unavailable):
            if await self._targets():
                for stored in await self.engine.store.lookup(resources.find_all, self.engine.vault, Channel):
                    await self._look_for_problem(stored.name, stored.value)
                    await self._look_at_budget(stored.name, stored.value)

    async def _look_for_problem(self, name: str, config: Channel) -> None:
        """Only a problem that is seen twice running is worth waking somebody for."""
        channel = await self.app.service(Channels).current(name)
        if not (channel and channel.problem):
            self._troubled.discard(name)
            return
        if name in self._troubled:
            alert = Alert(
                "channel", f"The channel {name} is broken: {channel.problem}", "/channels", config.agent, name
            )
            await self.engine.store.write(alerts.sound, f"channel:{name}", alert, REMIND_SECONDS)
        self._troubled.add(name)

    async def _look_at_budget(self, name: str, config: Channel) -> None:
        now, limit = time.time(), config.daily_tokens
        spent = await self.engine.store.read(budgets.spent, config.origin(name).budget or "", now)
        if spent >= limit * NEARLY_SPENT:
            state = "spent" if spent >= limit else "nearly spent"
            text = f"Today's budget of the channel {name} is {state}: {spent:,} of {limit:,} tokens."
            subject = f"budget:{name}:{now // DAY}:{limit}:{state}"
            await self.engine.store.write(
                alerts.sound, subject, Alert("budget", text, "/channels", config.agent, name), DAY
            )

    async def _targets(self) -> list[Stored[AlertTarget]]:
        return await self.engine.store.lookup(resources.find_all, self.engine.vault, AlertTarget)


SERVICE = Alerts
