"""Routing in: keeps an adapter running for each channel, and hands its messages to the engine."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

from channels.config import Channel
from engine import resources
from engine.messages import Inbound
from engine.redaction import redact
from engine.tasks import Tasks
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

log = logging.getLogger(__name__)

LONGEST_PAUSE = 60


class RunningChannel:
    """A channel with its adapter, whose `Host` it is."""

    def __init__(self, app: "Application", name: str, config: Channel) -> None:
        self.name = name
        self.config = config
        self.guard = app.engine.guard
        self.webhook_url = app.settings.public_url and f"{app.settings.public_url}/hooks/{name}"
        self.problem: str | None = None
        self._engine = app.engine
        self._origin = config.origin(name)
        self._tasks = Tasks()
        self.adapter = config.adapter(self)
        self._tasks.start(self._run())

    async def accept(self, messages: Sequence[Inbound]) -> None:
        by_session: dict[str, list[Inbound]] = {}
        for message in messages:
            by_session.setdefault(message.key, []).append(message)
        await asyncio.gather(*map(self._accept_in_order, by_session.values()))

    def report(self, problem: str | None) -> None:
        problem = problem and redact(problem)
        if problem and problem != self.problem:
            log.warning("The channel %s has a problem: %s", self.name, problem)
        self.problem = problem

    async def close(self) -> None:
        await self._tasks.cancel()
        await self.adapter.close()

    async def _accept_in_order(self, messages: list[Inbound]) -> None:
        for message in messages:
            await self._engine.receive(self._origin, message)

    async def _run(self) -> None:
        for failures in count():
            try:
                await self.adapter.run()
                break
            except Exception as error:
                self.report(str(error) or type(error).__name__)
                await asyncio.sleep(min(2 ** min(failures, 10), LONGEST_PAUSE))


class Channels(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self._running: dict[str, RunningChannel] = {}

    async def start(self) -> None:
        for stored in await self.engine.store.read(resources.find_all, self.engine.vault, Channel):
            await self.current(stored.name)

    async def current(self, name: str) -> RunningChannel | None:
        """The channel as it is stored now. One that was changed is restarted, one that was deleted stopped."""
        stored = await self.engine.store.lookup(resources.find, self.engine.vault, Channel, name)
        old = self._running.get(name)
        if old and stored and old.config == stored.value:
            return old
        self._running.pop(name, None)
        if stored:
            self._running[name] = RunningChannel(self.app, name, stored.value)
        if old:
            await old.close()
        return self._running.get(name)

    async def close(self) -> None:
        await asyncio.gather(*(channel.close() for channel in self._running.values()))


SERVICE = Channels
