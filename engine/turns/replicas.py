"""Keeping up with what other processes do: at once through Redis, and in any case by a sweep of the database."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.live import Asked, Broadcast, HandedOn, Happened, Live, Wrote, broadcasts
from engine.sessions import leases
from engine.store import Store
from engine.turns.runner import Runner

if TYPE_CHECKING:
    from engine.live.relay import Relay

SWEEP_SECONDS = 2.5
SWEEP_SECONDS_WITHOUT_REDIS = 0.25

_HEAD_START = 0.2
"""The sweep waits so long for broadcasts that are on their way, or a reply would overtake its last words."""


class Replicas(Service):
    def __init__(self, store: Store, relay: "Relay | None", live: Live, runner: Runner) -> None:
        self._store = store
        self._relay = relay
        self._live = live
        self._runner = runner
        self._due = 0.0

    async def start(self, tasks: Tasks) -> None:
        if not self._store.shared:
            return
        if self._relay:
            await self._relay.start(self._hear)
        tasks.every(SWEEP_SECONDS_WITHOUT_REDIS, self._sweep)

    def _hear(self, broadcast: Broadcast) -> None:
        match broadcast:
            case Wrote():
                self._live.mirror(broadcast)
            case Happened(session_id, events, pulse, ended):
                if pulse:
                    self._runner.hear(pulse, ended)
                if session_id in self._live.feeds:
                    self._live.publish(session_id, broadcasts.unpack(events))
            case Asked(session_id):
                self._live.retell(session_id)
            case HandedOn():
                self._runner.look_for_turns()

    async def _sweep(self) -> None:
        connected = bool(self._relay and self._relay.connected)
        if not connected or time.monotonic() >= self._due:
            self._due = time.monotonic() + SWEEP_SECONDS if connected else 0
            with suppress(Unavailable):
                await self._look(_HEAD_START if connected else 0)

    async def _look(self, delay: float) -> None:
        if not (ours := {*self._live.feeds, *(session_id for session_id, _ in self._runner.held)}):
            return
        pulses = await self._store.read(leases.pulses, list(ours))
        await asyncio.sleep(delay)
        for pulse in pulses:
            ours.discard(pulse.id)
            self._runner.hear(pulse)
            for feed in self._live.feeds.get(pulse.id, ()):
                feed.expect(pulse.last_event)
        for deleted in ours:
            self._runner.forget(deleted)
