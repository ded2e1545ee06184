"""Routing in: keeps each stored channel running."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from channels.config import Channel, ChannelState
from channels.contract import Adapter
from channels.downloads import fetch
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import NotFound, Upstream
from engine.guard import Guard
from engine.messages import Attachment, built_in_channels
from engine.sessions import catch_ups
from engine.store import Store, Vault, channel_problems, resources
from engine.store.resources import Stored
from engine.usage import Quota
from router.routing.running_channel import RunningChannel

SWEEP_SECONDS = 2.5


class Channels(Service):
    def __init__(self, store: Store, vault: Vault, guard: Guard, run: Callable[[str, Channel], RunningChannel]) -> None:
        """`run` starts a channel, given its name and settings."""
        self._store = store
        self._vault = vault
        self._guard = guard
        self._run = run
        self._running: dict[str, RunningChannel] = {}

    async def start(self, tasks: Tasks) -> None:
        await self._sweep()
        if self._store.shared:
            tasks.every(SWEEP_SECONDS, self._sweep)

    async def stop_listening(self) -> None:
        """The process is shutting down, and fetches no more messages. Running turns have yet to finish."""
        await asyncio.gather(*(channel.stop_listening() for channel in self._running.values()))

    async def current(self, name: str) -> RunningChannel | None:
        """The channel as it is stored now. One that was changed is restarted, one that was deleted stopped."""
        stored = await self._store.lookup(resources.find, self._vault, Channel, name)
        old = self._running.get(name)
        if old and stored and old.config == stored.value:
            return old
        self._running.pop(name, None)
        if stored:
            self._running[name] = self._run(name, stored.value)
        if old:
            await old.close()
        return self._running.get(name)

    async def require(self, name: str) -> RunningChannel:
        if channel := await self.current(name):
            return channel
        raise NotFound("not_found", f"There is no channel named {name!r}.")

    async def stored(self) -> list[Stored[Channel]]:
        return await self._store.lookup(resources.find_all, self._vault, Channel)

    async def remove(self, name: str) -> None:
        """Sign the channel off at its platform, stop it, and delete it with what it has kept. Its sessions stay."""
        channel = await self.require(name)
        await channel.sign_off(channel.adapter.remove)
        await self._store.configure(resources.remove, Channel.resource_kind, name)
        await self.current(name)
        await self._store.write(catch_ups.forget, name)
        await self._store.write(channel_problems.forget, name)
        with suppress(NotFound):
            await self._store.write(resources.remove, ChannelState.resource_kind, name)

    def may_preview(self, name: str) -> bool:
        """False if the channel is known to show no previews. It reads nothing from the database."""
        running = self._running.get(name)
        return running.config.previews if running else not built_in_channels.is_built_in(name)

    async def close(self) -> None:
        if await self._store.leave():
            await asyncio.gather(*(channel.sign_off(channel.adapter.pause) for channel in self._running.values()))
        await asyncio.gather(*(channel.close() for channel in self._running.values()))

    async def upload_quotas(self, name: str, sender: str) -> list[Quota]:
        channel = None if built_in_channels.is_built_in(name) else await self.current(name)
        return channel.config.upload_quotas(name, self._vault, sender) if channel else []

    async def download(self, name: str, attachment: Attachment) -> AsyncIterator[bytes]:
        if built_in_channels.is_built_in(name):
            return fetch(self._guard, attachment.source or "")
        if channel := await self.current(name):
            return channel.adapter.download(attachment)
        raise Upstream("download_failed", "The channel has been deleted.")

    async def has_own_staff(self, name: str) -> bool:
        """Whether the channel's platform has a queue of its own to transfer to."""
        channel = None if built_in_channels.is_built_in(name) else await self.current(name)
        return bool(channel and type(channel.adapter).transfer is not Adapter.transfer)

    async def _sweep(self) -> None:
        """A channel that another replica has changed may get no request here, and must start or stop all the same.

        It must also know the problems that others have found, or it could not end them.
        """
        wanted = {each.name: each.value for each in await self.stored()}
        for name in [*wanted, *self._running.keys() - wanted.keys()]:
            if name not in self._running or self._running[name].config != wanted.get(name):
                await self.current(name)
        troubled = await self._store.read(channel_problems.troubled) if self._running else set()
        for name, channel in list(self._running.items()):
            if name in troubled or not channel.problems.is_empty:
                await channel.problems.refresh()
