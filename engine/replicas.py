"""Keeping up with what other processes do: at once through Redis, and in any case by a sweep of the database."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from engine import notes
from engine.errors import Unavailable
from engine.notes import Asked, HandedOn, Happened, Note, Wrote
from engine.sessions import leases

if TYPE_CHECKING:
    from engine.engine import Engine

SWEEP_SECONDS = 2.5
SWEEP_SECONDS_WITHOUT_REDIS = 0.25

_HEAD_START = 0.2
"""The sweep's news waits for notes that are on their way, or a reply would overtake its last words."""


class Replicas:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._live = engine.live
        self._due = 0.0

    async def start(self) -> None:
        if self._engine.relay:
            await self._engine.relay.start(self._hear)
        self._engine.tasks.every(SWEEP_SECONDS_WITHOUT_REDIS, self._sweep)

    def _hear(self, note: Note) -> None:
        match note:
            case Wrote():
                self._live.mirror(note)
            case Happened(session_id, events, pulse, ended):
                if pulse:
                    self._engine.hear(pulse, ended)
                if session_id in self._live.feeds:
                    self._live.publish(session_id, notes.unpack(events))
            case Asked(session_id):
                self._live.retell(session_id)
            case HandedOn():
                self._engine.runner.look_for_turns()

    async def _sweep(self) -> None:
        connected = bool(self._engine.relay and self._engine.relay.connected)
        if not connected or time.monotonic() >= self._due:
            self._due = time.monotonic() + SWEEP_SECONDS if connected else 0
            with suppress(Unavailable):
                await self._look(_HEAD_START if connected else 0)

    async def _look(self, delay: float) -> None:
        if not (ours := {*self._live.feeds, *(session_id for session_id, _ in self._engine.runner.held)}):
            return
        pulses = await self._engine.store.read(leases.pulses, list(ours))
        await asyncio.sleep(delay)
        for pulse in pulses:
            ours.discard(pulse.id)
            self._engine.hear(pulse)
            for feed in self._live.feeds.get(pulse.id, ()):
                feed.expect(pulse.last_event)
        for deleted in ours:
            self._engine.forget(deleted)
