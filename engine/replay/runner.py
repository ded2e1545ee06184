"""Runs the turns of replays, in one process at a time. All that it knows is in the database, so any can carry on."""

import asyncio
import logging
import time
from contextlib import suppress

from engine.agents import snapshots
from engine.base.retries import wait_for_news
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Conflict, NotFound, TooMany, Unavailable
from engine.models import Models
from engine.replay import case_files, expectations, jobs, past_turns, replayed_turns, walk
from engine.replay.judge import judge
from engine.replay.replayed_turns import Place
from engine.sessions import Change, Transact
from engine.store import Store
from engine.store.tables.replay_shapes import Side
from engine.turns import Runner

log = logging.getLogger(__name__)

AT_ONCE = 4
LOOK_SECONDS = 1
"""How soon the runner notices what another replica did, and the pause between its turns while live ones run."""


class ReplayRunner(Service):
    def __init__(
        self,
        store: Store,
        transact: Transact,
        models: Models,
        runner: Runner,
        read_archive: case_files.ReadArchive,
        built_in_tools: list[str],
    ) -> None:
        self._store = store
        self._transact = transact
        self._models = models
        self._runner = runner
        self._read_archive = read_archive
        self._built_in_tools = built_in_tools
        self._playing: set[Place] = set()
        self._endings: dict[str, asyncio.Event] = {}
        self._look = asyncio.Event()
        self._last_ended = 0.0
        self._may_have_work = True
        """Whether work can turn up without a call of `look`."""

    async def start(self, tasks: Tasks) -> None:
        tasks.start(self._store.exclusively("replays", self._run, lambda: None))

    def look(self) -> None:
        self._look.set()

    def notice_ending(self, change: Change) -> None:
        if change.ended and (ending := self._endings.get(change.session.id)):
            ending.set()

    async def _run(self) -> None:
        tasks = Tasks()
        try:
            self.look()
            while True:
                if not self._may_have_work:
                    await self._look.wait()
                await wait_for_news(self._look, LOOK_SECONDS)
                with suppress(Unavailable):
                    await self._start_some(tasks)
        finally:
            await tasks.cancel()
            self._playing.clear()

    async def _start_some(self, tasks: Tasks) -> None:
        self._may_have_work = True  # This stays set if the read fails.
        playing = set(self._playing)  # One of these may end during the read, which then is out of date about it.
        found = await self._store.read(replayed_turns.next_up, 2 * AT_ONCE)
        self._may_have_work = bool(found) or self._store.shared
        allowed = await self._allowed() if found else 0
        for place, session_id in found:
            if place not in playing and (session_id or len(self._playing) < allowed):
                self._playing.add(place)
                tasks.start(self._play(place, session_id))

    async def _allowed(self) -> int:
        """Live turns go first: beside them one turn runs, after a pause, and none if they fill half the slots."""
        half = max(self._runner.slots.most // 2, 1)
        if self._runner.leaving:
            return 0
        if not (live := await self._store.read(replayed_turns.live_turns)):
            return min(AT_ONCE, half)
        return int(live < half and time.monotonic() - self._last_ended >= LOOK_SECONDS)

    async def _play(self, place: Place, session_id: str | None) -> None:
        try:
            with suppress(Unavailable):  # The next look finds the turn again.
                await self._carry_out_or_give_up(place, session_id)
                self.look()
        finally:
            self._playing.discard(place)
            self._last_ended = time.monotonic()

    async def _carry_out_or_give_up(self, place: Place, session_id: str | None) -> None:
        store = self._store
        try:
            with suppress(Conflict):
                await self._carry_out(place, session_id)
        except NotFound:
            await store.write(replayed_turns.drop, place)
        except TooMany as spent:
            await store.write(jobs.stop, place.replay_id, "failed", spent.message)
        except Unavailable:
            raise
        except Exception:
            log.exception("The replay %s broke", place.replay_id)
            await store.write(jobs.stop, place.replay_id, "failed", "It broke. The server's log has the cause.")
            await store.write(replayed_turns.drop, place)

    async def _carry_out(self, place: Place, session_id: str | None) -> None:
        store, script = self._store, await self._store.read(replayed_turns.script, place)
        session_id = session_id or await self._begin(place, script)
        new = await self._outcome(place, session_id, script.answers)
        if await store.read(replayed_turns.is_stopped, place):
            await store.write(replayed_turns.drop, place)
            return
        expect, scene = script.expect, script.scene
        draft = (await store.read(snapshots.load, script.snapshot_id)).draft
        verdicts = list(expectations.verdicts(expect, new, expectations.tool_names(draft, self._built_in_tools)))
        if expect.rubric and new.status not in ("failed", "refused"):
            said = [*scene.earlier, *scene.input]
            verdicts.append(
                await judge(store, self._models, script.agent, expect.judge or script.profile, expect.rubric, said, new)
            )
        await store.write(replayed_turns.finish, place, script, new, verdicts)

    async def _begin(self, place: Place, script: replayed_turns.Script) -> str:
        archived = await case_files.from_archive(self._store, self._read_archive, script.source_session, script.scene)
        return (await self._transact(replayed_turns.begin, place, script, archived)).session.id

    async def _outcome(self, place: Place, session_id: str, answers: walk.Answers) -> Side:
        """After a crash the engine takes the turn over like any other, perhaps on another replica."""
        store, ending = self._store, asyncio.Event()
        self._endings[session_id] = ending
        try:
            while (step := await store.read(walk.next_step, session_id, answers)) != "end":
                if step == "wait":
                    await wait_for_news(ending, LOOK_SECONDS)
                elif await store.read(replayed_turns.is_stopped, place):
                    break
                else:
                    await self._transact(walk.take_step, session_id, answers)
            return await store.read(past_turns.all_turns, session_id)
        finally:
            del self._endings[session_id]
