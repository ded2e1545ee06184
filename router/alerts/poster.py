"""Posts alerts, and raises those about broken channels and daily budgets."""

import time
from contextlib import suppress

from channels.config import Channel
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.base.units import DAY
from engine.errors import Unavailable
from engine.store import Alert, Store, Vault, alerts, reserve, resources
from engine.store.resources import Stored
from engine.usage import budgets
from router.alerts import alert_messages
from router.alerts.alert_messages import Recipient
from router.alerts.targets import AlertTarget
from router.routing.channels import Channels
from router.routing.outbox import Outbox

POST_SECONDS = 2
LOOK_SECONDS = 30
REMIND_SECONDS = 6 * 3600
NEARLY_SPENT = 0.8


class Alerts(Service):
    def __init__(self, store: Store, vault: Vault, channels: Channels, outbox: Outbox, public_url: str | None) -> None:
        self._store = store
        self._vault = vault
        self._channels = channels
        self._outbox = outbox
        self._public_url = public_url
        self._troubled: set[str] = set()

    async def start(self, tasks: Tasks) -> None:
        tasks.every(POST_SECONDS, self.post)
        tasks.every(LOOK_SECONDS, self.look)

    async def post(self) -> None:
        with suppress(Unavailable), reserve.allowed():
            if await self._store.read(alerts.any_new):
                found = [await self.recipient(each.name, each.value) for each in await self._targets()]
                await self._store.write(alert_messages.post_new, list(filter(None, found)), self._public_url)
                await self._outbox.sweep()

    async def recipient(self, name: str, target: AlertTarget) -> Recipient | None:
        """The target with its address. None if its channel is gone, or cannot write to that chat."""
        if not (target.channel and target.chat):
            return Recipient(name, target, {"to": name})
        channel = await self._channels.current(target.channel)
        address = channel.adapter.address_of(target.chat) if channel else None
        return Recipient(name, target, address) if address else None

    async def look(self) -> None:
        with suppress(Unavailable):
            if await self._targets():
                for stored in await self._store.lookup(resources.find_all, self._vault, Channel):
                    await self._look_for_problem(stored.name, stored.value)
                    await self._look_at_budget(stored.name, stored.value)

    async def _look_for_problem(self, name: str, config: Channel) -> None:
        """A channel's problem raises an alert only if two checks in a row have found it."""
        channel = await self._channels.current(name)
        if not (channel and channel.problem):
            self._troubled.discard(name)
            return
        if name in self._troubled:
            alert = Alert(
                "channel", f"The channel {name} is broken: {channel.problem}", "/channels", config.agent, name
            )
            await self._store.write(alerts.sound, f"channel:{name}", alert, REMIND_SECONDS)
        self._troubled.add(name)

    async def _look_at_budget(self, name: str, config: Channel) -> None:
        now, limit = time.time(), config.daily_tokens
        spent = await self._store.read(budgets.spent, config.origin(name).budget or "", now)
        if spent >= limit * NEARLY_SPENT:
            state = "spent" if spent >= limit else "nearly spent"
            text = f"Today's budget of the channel {name} is {state}: {spent:,} of {limit:,} tokens."
            subject = f"budget:{name}:{now // DAY}:{limit}:{state}"
            await self._store.write(alerts.sound, subject, Alert("budget", text, "/channels", config.agent, name), DAY)

    async def _targets(self) -> list[Stored[AlertTarget]]:
        return await self._store.lookup(resources.find_all, self._vault, AlertTarget)
