"""Routing in: keeps each stored channel running."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from channels.config import Channel
from channels.downloads import fetch
from engine import built_in_channels, resources
from engine.allowances import Allowance
from engine.errors import NotFound, Upstream
from engine.messages import Attachment
from router.running_channel import RunningChannel
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

SWEEP_SECONDS = 2.5


class Channels(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self._running: dict[str, RunningChannel] = {}
        self.engine.downloads.downloader = self._download
        self.engine.downloads.allowances_of = self._upload_allowances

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

    async def require(self, name: str) -> RunningChannel:
        if channel := await self.current(name):
            return channel
        raise NotFound("not_found", f"There is no channel named {name!r}.")

    def may_preview(self, name: str) -> bool:
        """A quick look that spares most turns without previews any further work."""
        running = self._running.get(name)
        return running.config.previews if running else not built_in_channels.is_built_in(name)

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

    async def _upload_allowances(self, name: str, sender: str) -> list[Allowance]:
        channel = None if built_in_channels.is_built_in(name) else await self.current(name)
        return channel.config.upload_allowances(name, self.engine.vault, sender) if channel else []

    async def _download(self, name: str, attachment: Attachment) -> AsyncIterator[bytes]:
        if built_in_channels.is_built_in(name):
            return fetch(self.engine.guard, attachment.source or "")
        if channel := await self.current(name):
            return channel.adapter.download(attachment)
        raise Upstream("download_failed", "The channel has been deleted.")


SERVICE = Channels
