"""A running turn's hold on its session: its fenced writes, its live text, and being interrupted."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Concatenate

from sqlalchemy import Connection

from engine.base.retries import RETRY_SECONDS, insist
from engine.errors import Unavailable
from engine.live import Live
from engine.messages import Activity, Entry, Event, reply_text
from engine.models import Answer
from engine.sessions import Change, LockLost, Pulse, Session, Transact, Work, leases
from engine.store import Outage, P, Store
from engine.turns.ability import Offer
from engine.turns.guards.screen import Screen

LONGEST_QUIET = 30
PATIENCE_SECONDS = 60
"""How long a turn waits for a database that answers, but cannot write. For one that is down it waits without end."""


class Interrupted(Exception):
    """The turn was stopped, or its time is up."""


class Lease:
    def __init__(self, work: Work, store: Store, live: Live, transact: Transact) -> None:
        self._store = store
        self._live = live
        self._transact = transact
        self._work = work
        self._clock = asyncio.get_running_loop().time
        self._launched = self._clock()
        self._began = self._launched - work.progress.seconds
        self._deadline = self._began + work.snapshot.draft.limits.seconds
        self._timeout: asyncio.Timeout | None = None
        self._answer: Answer | None = None
        self._screen: Screen | None = None
        self._gap = ""
        self.stopped = False
        self._heard = 0
        self._waiting = 0
        self._quiet_until = 0.0
        self.hear(work.session)

    def hear(self, session: Session | Pulse) -> None:
        """Take note of a committed change to the session. On PostgreSQL they may come in any order."""
        fence = self._work.fence
        if session.fence == fence and session.last_event >= self._heard:
            self._heard, self._waiting = session.last_event, session.waiting
            self._quiet_until = self._clock() + session.quiet_until - session.updated_at
        if session.fence > fence or (session.fence == fence and session.stopping):
            self.stop()

    async def wait_for_quiet(self) -> None:
        """Let an album or a run of fragments come to its end. All that arrives meanwhile is this turn's."""
        work, give_up = self._work, self._clock() + LONGEST_QUIET
        since = self._launched  # The window may have passed already, while the turn waited for a slot or its tools.
        while (work.appends or work.gather_up_to) and (end := min(self._quiet_until, give_up)) > since:
            work.gather_up_to = sys.maxsize
            async with self.interruptible():
                await asyncio.sleep(end - self._clock())
            since = self._clock()
            if self._store.shared:  # The rest may have come through another replica.
                for pulse in await self._store.read(leases.pulses, [work.session.id]):
                    self.hear(pulse)

    @property
    def input_waits(self) -> bool:
        return bool(self._waiting and (self._work.appends or self._work.gather_up_to))

    @property
    def out_of_time(self) -> bool:
        return self._clock() >= self._deadline

    async def commit(
        self,
        transaction: Callable[Concatenate[Connection, Work, P], Change],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Change:
        work = self._work
        work.progress.seconds = self._clock() - self._began
        attempt = partial(self._transact, transaction, work, *args, **kwargs)
        change = await insist(attempt, partial(self._pause_after, self._clock() + PATIENCE_SECONDS))
        if not change.ended:
            work.session = change.session
            work.history = work.history + [entry for entry in change.entries if entry.role != "superseded"]
            self._answer = None
            self.hear(change.session)
        return change

    def stop(self) -> None:
        self.stopped = True
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    def close(self) -> None:
        """The answer and the screen point back here, and would keep the history in memory until a collection."""
        self._answer = self._screen = None

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """Lets a stop or the deadline end the block.

        Use it only for outside waits, so that no write is left half known.
        """
        if self.stopped or self.out_of_time:
            raise Interrupted
        self._timeout = timeout = asyncio.timeout_at(self._deadline)
        try:
            async with timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            if not self.stopped:  # The loop rounds its timers, so this one may be a little early.
                self._deadline = self._clock()
            raise Interrupted from None
        finally:
            self._timeout = None

    def answer(self, offer: Offer) -> Answer:
        """A place for the next step's text, which watchers see as it passes the guards."""
        work = self._work
        self._gap = "\n\n" if work.progress.steps and reply_text(work.history, work.reply_id) else ""
        if Screen.is_needed(work, offer):
            self._screen = Screen(work, offer, self._write, self.show_checkpoint)
            self._answer = Answer(self._screen.write, self._screen.discard)
        else:
            self._answer = Answer(self._write, self.show_checkpoint)
        return self._answer

    def finished_step(self, step: Entry) -> Entry:
        """The step that the model gave, with the text that watchers have seen of it."""
        return self._screen.close(step) if self._screen else step

    def unfinished_step(self) -> Entry | None:
        if not self._answer:
            return None
        step = Entry("assistant", self._answer.text, self._work.reply_id)
        return self._screen.so_far(step) if self._screen else step

    def show_checkpoint(self) -> None:
        """Take back all text since the last checkpoint."""
        work = self._work
        text = reply_text(work.history, work.reply_id)
        self._gap = "\n\n" if text else ""
        self._live.write(work.session.id, work.reply_id, text, reset=True)

    def show(self, activity: Activity) -> None:
        self._live.show(self._work.session.id, Event("activity", activity))

    def _pause_after(self, give_up: float, error: Exception, _: int) -> float | None:
        if isinstance(error, Outage):
            # Only a new turn, made from what is stored, can know whether a broken commit went through.
            return None if error.may_have_committed else RETRY_SECONDS
        if not isinstance(error, Unavailable):
            return None
        if self._clock() > give_up:
            raise LockLost from error  # The lease will run out, and the turn go on from its last checkpoint.
        return RETRY_SECONDS

    def _write(self, text: str) -> None:
        work = self._work
        if work.progress.first_token_ms is None:
            work.progress.first_token_ms = int((self._clock() - self._began) * 1000)
        self._live.write(work.session.id, work.reply_id, self._gap + text)
        self._gap = ""
