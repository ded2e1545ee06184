"""Routing in: keeps an adapter running for each channel, and hands its messages to the engine."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from channels.config import Channel, ChannelState
from channels.contract import Json
from channels.downloads import fetch
from channels.piles import Piles
from channels.rates import Rates
from engine import resources
from engine.errors import Unavailable, Upstream
from engine.messages import Attachment, Inbound, Signal
from engine.redaction import redact
from engine.sessions import transcript
from engine.tasks import Tasks
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

log = logging.getLogger(__name__)

LONGEST_PAUSE = 60
FAREWELL_SECONDS = 5
SWEEP_SECONDS = 2.5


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
        self._pause = 0
        self.rates = Rates(name, app.engine.relay)
        self._piles = Piles(name, app.engine.relay)
        self.adapter = config.adapter(self)
        self._listener = None if app.engine.runner.leaving else self._tasks.start(self._run())

    async def accept(self, items: Sequence[Inbound | Signal]) -> None:
        """Sessions go side by side, so that a batch shares its commits, unless one of them moves."""
        if items and self._engine.store.shared and self._listener and not self._listener.done():
            await self._require_current()
        if len(items) < 2 or any(isinstance(item, Signal) and item.new_key for item in items):
            return await self._accept_in_order(items)
        by_session: dict[str, list[Inbound | Signal]] = {}
        for item in items:
            by_session.setdefault(item.key, []).append(item)
        await asyncio.gather(*map(self._accept_in_order, by_session.values()))
        return None

    async def knows(self, key: str) -> bool:
        return bool(await self._engine.store.read(transcript.find_session, self.config.agent, self.name, key))

    async def recall(self) -> Json:
        stored = await self._engine.store.read(resources.find, self._engine.vault, ChannelState, self.name)
        return (stored.value.state or {}) if stored and stored.value.url == self.config.endpoint else {}

    async def keep(self, state: Json) -> None:
        kept = ChannelState(url=self.config.endpoint, state=state)
        await self._engine.store.write(resources.put, self._engine.vault, self.name, kept)

    async def exclusively(self, work: Callable[[], Awaitable[None]]) -> None:
        await self._engine.store.exclusively(f"channel:{self.name}", work, waiting=lambda: self.report(None))

    async def pile(self, name: str, piece: bytes) -> list[bytes]:
        return await self._piles.add(name, piece)

    def report(self, problem: str | None) -> None:
        problem = problem and redact(problem)
        if problem and problem != self.problem:
            log.warning("The channel %s has a problem: %s", self.name, problem)
        self.problem = problem
        if not problem:
            self._pause = 0

    async def stop_listening(self) -> None:
        await self._tasks.cancel()

    async def sign_off(self, farewell: Callable[[], Awaitable[None]]) -> None:
        """Stop listening, and tell the platform so if it can be reached."""
        await self._tasks.cancel()
        try:
            await asyncio.wait_for(farewell(), FAREWELL_SECONDS)
        except Exception as error:
            log.warning("The channel %s could not sign off: %r", self.name, error)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self.adapter.close()

    async def _require_current(self) -> None:
        """What a listener brings comes by no request, which would have found a change made on another replica."""
        stored = await self._engine.store.lookup(resources.find, self._engine.vault, Channel, self.name)
        if not stored or stored.value != self.config:
            raise Unavailable("channel_changed", "The channel has just been changed, and is about to start anew.")

    async def _accept_in_order(self, items: Sequence[Inbound | Signal]) -> None:
        for item in items:
            await self._engine.receive(self._origin, item)

    async def _run(self) -> None:
        while True:
            try:
                return await self.adapter.run()
            except Unavailable as error:  # The fault is ours, and must cost no long pause once it has passed.
                self.report(error.message)
                await asyncio.sleep(1)
            except Exception as error:
                self.report(str(error) or type(error).__name__)
                self._pause = min(self._pause * 2 or 1, LONGEST_PAUSE)
                await asyncio.sleep(self._pause)


class Channels(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self._running: dict[str, RunningChannel] = {}
        self.engine.downloads.downloader = self._download

    async def start(self) -> None:
        await self._sweep()
        if self.engine.store.shared:
            self.engine.tasks.every(SWEEP_SECONDS, self._sweep)

    async def drain(self) -> None:
        await asyncio.gather(*(channel.stop_listening() for channel in self._running.values()))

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

    def may_preview(self, name: str) -> bool:
        """A quick look that spares most turns without previews any further work."""
        running = self._running.get(name)
        return running.config.previews if running else not name.startswith("@")

    async def close(self) -> None:
        if await self.engine.store.leave():
            await asyncio.gather(*(channel.sign_off(channel.adapter.pause) for channel in self._running.values()))
        await asyncio.gather(*(channel.close() for channel in self._running.values()))

    async def _sweep(self) -> None:
        """A channel that another replica has changed may get no request here, and must start or stop all the same."""
        stored = await self.engine.store.lookup(resources.find_all, self.engine.vault, Channel)
        wanted = {each.name: each.value for each in stored}
        for name in [*wanted, *self._running.keys() - wanted.keys()]:
            if name not in self._running or self._running[name].config != wanted.get(name):
                await self.current(name)

    async def _download(self, name: str, attachment: Attachment) -> AsyncIterator[bytes]:
        if name.startswith("@"):
            return fetch(self.engine.guard, attachment.source or "")
        if channel := await self.current(name):
            return channel.adapter.download(attachment)
        raise Upstream("download_failed", "The channel has been deleted.")


SERVICE = Channels
