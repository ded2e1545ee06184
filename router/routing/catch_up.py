"""Decides when a channel asks its platform for what it has missed. Of several replicas, one does."""

import asyncio
import logging
from typing import Any, Protocol

from channels.catch_up import Record
from channels.contract import Adapter
from engine.base.redaction import redact
from engine.base.retries import wait_until_set
from engine.errors import Problem, Upstream
from engine.sessions import catch_ups
from engine.sessions.catch_ups import Round
from engine.store import Store
from router.routing.problems import Problems

log = logging.getLogger(__name__)

FIRST_PAUSE = 2
MOST_FAULTS = 5
"""A round skips a conversation that cannot be read, but ends after this many, since the platform may be down."""


class CatchUpChannel(Protocol):
    """A running channel, as far as catching up needs it."""

    name: str
    adapter: Adapter[Any]

    async def accept_record(self, record: Record, read_in: Round | None = None) -> None: ...


class CatchUp:
    """A round is due after a start, after a connection was lost, and else at the adapter's interval.

    Nothing tells a server that it could not be reached, so the interval is what finds such a gap.
    """

    def __init__(self, channel: CatchUpChannel, store: Store, problems: Problems, interval: float) -> None:
        self._channel = channel
        self._store = store
        self._problems = problems
        self._interval = interval
        self._asked = asyncio.Event()

    def ask(self) -> None:
        self._asked.set()

    async def run(self) -> None:
        pause = 0.0
        while True:
            try:
                await self._wait()
                await self._store.exclusively(f"catch up:{self._channel.name}", self._round, waiting=lambda: None)
                pause = 0
            except Exception as error:
                cause, expected = redact(str(error) or type(error).__name__), isinstance(error, Problem | TimeoutError)
                self._problems.note("catch_up", f"It cannot look for missed messages, and keeps trying. {cause}")
                log.warning("The channel %s could not catch up: %s", self._channel.name, cause, exc_info=not expected)
                pause = min(pause * 2 or FIRST_PAUSE, self._interval)
                await self._problems.pause("catch_up", pause)
                self.ask()

    async def _wait(self) -> None:
        name = self._channel.name
        while True:
            if self._asked.is_set():
                self._asked.clear()
                await self._store.write(catch_ups.ask, name)
            if (seconds := await self._store.write(catch_ups.seconds_until_due, name, self._interval)) <= 0:
                return
            await wait_until_set(self._asked, seconds)

    async def _round(self) -> None:
        channel = self._channel
        if not (current := await self._store.write(catch_ups.begin, channel.name, self._interval)):
            return
        faults: list[Upstream] = []
        async for read in channel.adapter.missed(current.gap):
            try:
                for record in await read():
                    await channel.accept_record(record, current)
            except Upstream as fault:
                faults.append(fault)
                if len(faults) == MOST_FAULTS:
                    break
        if faults:
            raise faults[0]
        await self._store.write(catch_ups.finish, channel.name, current.began_at)
        self._problems.note("catch_up", None)
