"""The turns that this process runs: starting them, keeping their leases, taking over and handing on."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from engine.base.retries import LOOK_SECONDS, wait_for_news, wait_while
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import NotFound, Unavailable
from engine.live import HandedOn, Live
from engine.sessions import (
    LEASE_SECONDS,
    Abandoned,
    Held,
    Pulse,
    RenewalWindow,
    RestorePause,
    Session,
    Transact,
    Work,
    leases,
    spending,
)
from engine.store import Outage, Store
from engine.turns import recovery, suspects
from engine.turns.lease import Interrupted
from engine.turns.loop import Turn
from engine.turns.slots import Slots

log = logging.getLogger(__name__)

ROUND_SECONDS = LEASE_SECONDS / 4
RECLAIMS_AT_ONCE = 8


class Runner(Service):
    def __init__(
        self,
        store: Store,
        live: Live,
        transact: Transact,
        new_turn: Callable[[Work], Turn],
        pause: RestorePause,
        tasks: Tasks,
        max_turns: int,
    ) -> None:
        self._store = store
        self._live = live
        self._transact = transact
        self._new_turn = new_turn
        self._pause = pause
        self._tasks = tasks
        self.slots = Slots(max_turns)
        self.held: dict[Held, tuple[Turn, asyncio.Task[None]]] = {}
        self._by_session: dict[str, Turn] = {}
        """Each session's latest turn, by the session's id. An earlier one may still be on its way out."""
        self._given_up: set[Held] = set()
        self._look = asyncio.Event()
        self._renewal_window = RenewalWindow()
        self.leaving = False
        """The process is shutting down, and takes over no more turns."""
        self.others_stay = False
        """Other replicas keep running after this one has shut down."""
        self.closed = False
        """The process has handed all its turns on, and starts no more."""

    async def start(self, tasks: Tasks) -> None:
        store = self._store
        if store.alone and (of_the_last_process := await store.read(leases.unexpired)):
            with suppress(Unavailable):  # The leases then run out by themselves.
                await store.write(leases.expire, of_the_last_process)
        await self._reclaim(await store.read(leases.expired))
        tasks.every(ROUND_SECONDS, self._renew)
        tasks.every(0, self._take_over)
        if self._pause.holds:
            tasks.start(self._look_after_pause())

    def launch(self, work: Work, *, follows: bool) -> None:
        """Run a turn as a task.

        One that `follows` another is left to the replicas that stay, or a drain might never end.
        """
        session, held = work.session, (work.session.id, work.fence)
        if self.closed or (follows and self.others_stay):
            self._given_up.add(held)
            self._tasks.start(self.release())
            return
        turn = self._new_turn(work)
        if work.kind == "reply":
            self._live.begin_reply(session.id, work.reply_id, work.fence)
            if work.resumed:
                turn.lease.show_checkpoint()
        self.slots.count(session.agent, 1)
        task = self._tasks.start(self._run(turn))
        self.held[held], self._by_session[session.id] = (turn, task), turn
        task.add_done_callback(lambda _: self._drop(turn))

    def hear(self, session: Session | Pulse, ended: str | None = None) -> None:
        """Take note of what a session is like after a commit, in whichever process."""
        goes_on = session.reply_id not in (None, ended)
        self._live.end_reply(session.id, session.fence - goes_on)
        if turn := self._by_session.get(session.id):
            turn.lease.hear(session)

    def forget(self, session_id: str) -> None:
        """The session has been deleted or archived. Other replicas find that out by their sweep."""
        if turn := self._by_session.get(session_id):
            turn.lease.stop()
        for feed in list(self._live.feeds.get(session_id, ())):
            feed.close()

    async def finished(self, session_id: str, fence: int, seconds: float | None = None) -> Turn | None:
        """Waits for a turn's end, or for `seconds`. None at once if this process does not run it."""
        if running := self.held.get((session_id, fence)):
            await asyncio.wait([running[1]], timeout=seconds)
        return running[0] if running else None

    async def drain(self, seconds: float) -> None:
        """Let turns finish for a while, and hand the rest on.

        Where other replicas stay, callers that still wait get as long again for their replies from there.
        """
        self.leaving = True
        self.others_stay = not await self._store.leave()
        self._tasks.every(LOOK_SECONDS, self.hand_on_waiting)
        await wait_while(lambda: bool(self.held) or (self.others_stay and self._live.has_callers()), seconds)
        self.others_stay = not await self._store.leave()
        await self.hand_on()
        await wait_while(lambda: self.others_stay and self._live.has_callers(), seconds)

    def look_for_turns(self) -> None:
        self._look.set()

    async def hand_on(self) -> None:
        """End every turn where it stands. Whoever takes it over carries on from its last checkpoint."""
        self.leaving = self.closed = True
        await self._give_up(list(self.held))

    async def hand_on_waiting(self) -> None:
        """Hand on the turns that only wait for a failing model, and would hold up a shutdown for nothing."""
        if waiting := [held for held, (turn, _) in self.held.items() if turn.patience.waiting]:
            await self._give_up(waiting)

    async def _give_up(self, turns: list[Held]) -> None:
        self._given_up.update(turns)
        if tasks := [self.held[held][1] for held in turns]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await self.release()

    async def release(self) -> None:
        """Release the leases of the turns that were given up. What fails now is tried again with each round."""
        if given_up := self._given_up - self.held.keys():
            with suppress(Unavailable):
                await self._store.write(leases.release, given_up, self.others_stay or not self.leaving)
                self._given_up -= given_up
                self._live.tell(HandedOn())
                self.look_for_turns()

    async def _run(self, turn: Turn) -> None:
        work, agent = turn.work, turn.work.session.agent
        if not (has_slot := self.slots.take(agent)):
            with suppress(Interrupted):  # The turn then needs no slot, since it ends at once.
                async with turn.lease.interruptible():
                    await self.slots.wait(agent)
                    has_slot = True
        try:
            await turn.run()
        except Outage:
            log.warning("Turn %s in %s goes on when the database is back", work.reply_id, work.session.id)
            self._given_up.add((work.session.id, work.fence))
        finally:
            if has_slot:
                self.slots.free(agent)
            if work.progress.tokens > work.recorded.tokens:
                self._tasks.start(self._count_unrecorded(work))

    async def _count_unrecorded(self, work: Work) -> None:
        with suppress(Unavailable):
            await self._store.write(spending.count_unrecorded, work)

    def _drop(self, turn: Turn) -> None:
        work, session = turn.work, turn.work.session
        del self.held[session.id, work.fence]
        turn.lease.close()
        if self._by_session.get(session.id) is turn:
            del self._by_session[session.id]
        self.slots.count(session.agent, -1)
        self._live.end_reply(session.id, work.fence)
        if work.crashes >= suspects.SUSPECT_AFTER:
            self.look_for_turns()

    async def _look_after_pause(self) -> None:
        await self._pause.wait()
        self.look_for_turns()

    async def _renew(self) -> None:
        if self.held:
            await self._store.write(leases.renew, list(self.held))
        await self.release()

    async def _take_over(self) -> None:
        await wait_for_news(self._look, ROUND_SECONDS)
        with suppress(Unavailable), self._renewal_window.round() as may_take_over:
            found = await self._store.read(leases.expired if may_take_over else leases.released)
            await self._reclaim(found)

    async def _reclaim(self, found: list[Abandoned]) -> None:
        async def reclaim() -> None:
            while chosen and not self.leaving:
                held = chosen.pop()
                try:
                    if (await self._transact(recovery.reclaim, held)).begun:
                        log.warning("Took over the interrupted turn of %s", held[0])
                except (NotFound, Unavailable):
                    pass  # The session was deleted, or is found again in the next round.
                except Exception:
                    log.exception("The turn of %s could not be taken over", held[0])

        not_ours = [turn for turn in found if turn.held not in self.held and turn.held not in self._given_up]
        chosen = suspects.may_go_on(not_ours, (turn.work.crashes for turn, _ in self.held.values()))
        await asyncio.gather(*(reclaim() for _ in range(min(len(chosen), RECLAIMS_AT_ONCE))))
