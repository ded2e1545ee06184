"""The turns that this process runs: starting them, keeping their leases, taking over and handing on."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from engine import suspects
from engine.errors import NotFound, Unavailable
from engine.grace import Grace
from engine.holder import Interrupted
from engine.notes import HandedOn, Pulse
from engine.sessions import leases
from engine.sessions.leases import Abandoned, Held
from engine.sessions.work import LEASE_SECONDS, Session, Work
from engine.slots import Slots
from engine.store import Outage
from engine.turn import Turn
from engine.waiting import wait_for_news

if TYPE_CHECKING:
    from engine.engine import Engine

log = logging.getLogger(__name__)

ROUND_SECONDS = LEASE_SECONDS / 4
RECLAIMS_AT_ONCE = 8


class Runner:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self.slots = Slots(engine.settings.max_turns)
        self.held: dict[Held, tuple[Turn, asyncio.Task[None]]] = {}
        self._by_session: dict[str, Turn] = {}
        """The latest turn of each."""
        self._given_up: set[Held] = set()
        self._look = asyncio.Event()
        self._grace = Grace()
        self.leaving = False
        """It takes nothing over any more."""
        self.others_stay = False
        self.closed = False
        """It starts nothing any more."""

    async def start(self) -> None:
        store = self._engine.store
        if store.alone and (of_the_last_process := await store.read(leases.unexpired)):
            with suppress(Unavailable):  # They then run out by themselves.
                await store.write(leases.expire, of_the_last_process)
        await self._reclaim(await store.read(leases.expired))
        self._engine.tasks.every(ROUND_SECONDS, self._renew)
        self._engine.tasks.every(0, self._take_over)

    def launch(self, work: Work, *, follows: bool) -> None:
        """One that `follows` another in its session is left to the replicas that stay, or a drain might never end."""
        session, held = work.session, (work.session.id, work.fence)
        if self.closed or (follows and self.others_stay):
            self._given_up.add(held)
            self._engine.tasks.start(self.release())
            return
        turn = Turn(self._engine, work)
        if work.kind == "reply":
            self._engine.live.begin_reply(session.id, work.reply_id, work.fence)
            if work.resumed:
                turn.holder.show_checkpoint()
        self.slots.count(session.agent, 1)
        task = self._engine.tasks.start(self._run(turn))
        self.held[held], self._by_session[session.id] = (turn, task), turn
        task.add_done_callback(lambda _: self._drop(turn))

    def hear(self, session: Session | Pulse) -> None:
        if turn := self._by_session.get(session.id):
            turn.holder.hear(session)

    def stop(self, session_id: str) -> None:
        if turn := self._by_session.get(session_id):
            turn.holder.stop()

    def look_for_turns(self) -> None:
        self._look.set()

    async def hand_on(self) -> None:
        """End every turn where it stands. Whoever takes it over carries on from its last checkpoint."""
        self.leaving = self.closed = True
        await self._give_up(list(self.held))

    async def hand_on_waiting(self) -> None:
        """The same for those that only wait for a failing model, and would hold up a shutdown for nothing."""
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
        """What cannot be released now is tried again with each round."""
        if given_up := self._given_up - self.held.keys():
            with suppress(Unavailable):
                await self._engine.store.write(leases.release, given_up, self.others_stay or not self.leaving)
                self._given_up -= given_up
                self._engine.live.tell(HandedOn())
                self.look_for_turns()

    async def _run(self, turn: Turn) -> None:
        work, agent = turn.work, turn.work.session.agent
        if not (has_slot := self.slots.take(agent)):
            with suppress(Interrupted):  # The turn then needs no slot, since it ends at once.
                async with turn.holder.interruptible():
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

    def _drop(self, turn: Turn) -> None:
        work, session = turn.work, turn.work.session
        del self.held[session.id, work.fence]
        if self._by_session.get(session.id) is turn:
            del self._by_session[session.id]
        self.slots.count(session.agent, -1)
        self._engine.live.end_reply(session.id, work.fence)
        if work.crashes >= suspects.SUSPECT_AFTER:
            self.look_for_turns()

    async def _renew(self) -> None:
        if self.held:
            await self._engine.store.write(leases.renew, list(self.held))
        await self.release()

    async def _take_over(self) -> None:
        await wait_for_news(self._look, ROUND_SECONDS)
        with suppress(Unavailable), self._grace.round() as may_take_over:
            found = await self._engine.store.read(leases.expired if may_take_over else leases.released)
            await self._reclaim(found)

    async def _reclaim(self, found: list[Abandoned]) -> None:
        async def reclaim() -> None:
            while chosen and not self.leaving:
                held = chosen.pop()
                try:
                    if (await self._engine.transact(leases.reclaim, held)).begun:
                        log.warning("Took over the interrupted turn of %s", held[0])
                except (NotFound, Unavailable):
                    pass  # It was deleted, or is found again in the next round.
                except Exception:
                    log.exception("The turn of %s could not be taken over", held[0])

        not_ours = [turn for turn in found if turn.held not in self.held and turn.held not in self._given_up]
        chosen = suspects.may_go_on(not_ours, (turn.work.crashes for turn, _ in self.held.values()))
        await asyncio.gather(*(reclaim() for _ in range(min(len(chosen), RECLAIMS_AT_ONCE))))
