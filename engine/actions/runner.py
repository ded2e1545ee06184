"""Makes the calls of the actions that may run, and sweeps for those that have expired or lost their process."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection

from engine.actions import decisions, ledger, records, rules, runs
from engine.actions.records import Action
from engine.actions.runs import Next, Obstacle
from engine.base.retries import patiently, wait_while
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.base.units import DAY
from engine.errors import Invalid, NotFound, Unavailable
from engine.sessions import LEASE_SECONDS, Change, Locked, OriginOf, RenewalWindow, RestorePause, Transact, Work
from engine.store import Store
from engine.tools import Tool, toolbox
from engine.usage import Progress

ROUND_SECONDS = LEASE_SECONDS / 4
LOOK_SECONDS = 0.25

TOOL_CHANGED = "The tool or its pins have changed, so it would not get the same arguments."


class Equipment(NamedTuple):
    """What a turn of the session would be given now."""

    tools: Mapping[tuple[str, str], Tool]
    """By source and name, with their pins and without their rules."""
    verified: Mapping[str, Any]


Equip = Callable[[Work, Mapping[str, Any], float], Awaitable[Equipment]]
"""Also takes the verified values on which the action was stored, and when the contact last asked for it."""


class ActionRunner(Service):
    def __init__(
        self, store: Store, transact: Transact, equip: Equip, origin_of: OriginOf, pause: RestorePause, tasks: Tasks
    ) -> None:
        self._store = store
        self._transact = transact
        self._equip = equip
        self._origin_of = origin_of
        self._pause = pause
        self._tasks = tasks
        self._working: dict[str, asyncio.Task[None]] = {}
        self._news: set[str] = set()
        """The sessions in which an action may have become ready since the last look."""
        self._calling: set[str] = set()
        self._renewal_window = RenewalWindow()
        self._configuration_seen = -1
        self._tidied_at = float("-inf")
        self._leaving = False

    async def start(self, tasks: Tasks) -> None:
        if self._store.alone:
            with suppress(Unavailable):
                await self._store.write(runs.expire_leases)
        tasks.every(ROUND_SECONDS, self._renew)
        tasks.every(ROUND_SECONDS, self.sweep)

    def look_at(self, session_id: str) -> None:
        self._news.add(session_id)
        if session_id not in self._working:
            self._working[session_id] = self._tasks.start(self._work_off(session_id))

    async def outcomes(self, session_id: str) -> None:
        """Wait until no action of the session is running, here or on another replica."""
        while True:
            if task := self._working.get(session_id):
                await asyncio.wait([task])
            if not await patiently(partial(self._store.read, records.any_with, session_id, "running")):
                return
            await asyncio.sleep(LOOK_SECONDS)

    async def drain(self, seconds: float) -> None:
        """Start no more calls, and let those in flight end for a while."""
        self._leaving = True
        await wait_while(lambda: bool(self._working), seconds)

    async def sweep(self) -> None:
        if self._pause.holds or self._leaving:
            return
        with suppress(Unavailable), self._renewal_window.round() as may_give_up:
            due = await self._store.read(runs.due)
            await self._end_overdue({each.session_id for each in due if each.status != "running"})
            for each in (each for each in due if each.status == "running"):
                if not each.started:
                    self.look_at(each.session_id)
                elif may_give_up and each.action_id not in self._calling:
                    with suppress(NotFound):
                        await self._transact(runs.give_up, each, self._origin_of)
            await self._tidy()

    async def _tidy(self) -> None:
        if (changes := self._store.changes) != self._configuration_seen:
            await self._end_overdue(await self._store.read(runs.perhaps_disallowed))
            self._configuration_seen = changes
        if time.monotonic() > self._tidied_at + DAY / 24:
            await self._store.write(ledger.drop_old)
            self._tidied_at = time.monotonic()

    async def _end_overdue(self, session_ids: set[str]) -> None:
        for session_id in session_ids:
            with suppress(NotFound):
                await self._transact(decisions.end_overdue, session_id, self._origin_of)

    async def _renew(self) -> None:
        if self._calling:
            await self._store.write(runs.renew, list(self._calling))

    async def _work_off(self, session_id: str) -> None:
        """What an outage breaks off is found again by the sweep."""
        try:
            with suppress(NotFound, Unavailable):
                while session_id in self._news and not self._leaving:
                    self._news.discard(session_id)
                    if planned := await self._store.write(runs.next_to_run, session_id):
                        self._news.add(session_id)
                        await self._run(planned)
        finally:
            self._news.discard(session_id)
            del self._working[session_id]

    async def _run(self, planned: Next) -> None:
        action, session, snapshot = planned
        work = Work(session, snapshot, "action", session.fence, action.reply_id, session.last_seq, Progress())
        tool = _tool_for(action, await self._equip(work, action.identity, action.confirmed_at or action.created_at))
        has_started = False

        def start(conn: Connection) -> Change:
            nonlocal has_started
            locked = Locked.by_id(conn, session.id)
            has_started = runs.start(locked, planned, tool if isinstance(tool, Obstacle) else None, self._origin_of)
            return locked.save()

        await self._transact(start)
        if has_started and isinstance(tool, Tool):
            self._calling.add(action.id)
            try:
                result = await toolbox.run(tool, action.own_arguments, snapshot.draft.limits.tool_seconds)
                await patiently(partial(self._transact, runs.finish, action, result, self._origin_of))
            finally:
                self._calling.discard(action.id)


def _tool_for(action: Action, equipment: Equipment) -> Tool | Obstacle:
    """The tool, if it would get exactly the stored arguments, for the same person."""
    if any(equipment.verified.get(name) != value for name, value in action.identity.items()):
        return Obstacle("cancelled", rules.ANOTHER_PERSON)
    if not (tool := equipment.tools.get((action.source, action.tool))):
        return Obstacle("failed", toolbox.UNREACHABLE)
    with suppress(Invalid):
        if toolbox.final_arguments(tool, action.own_arguments) == action.arguments:
            return tool
    return Obstacle("cancelled", TOOL_CHANGED)
