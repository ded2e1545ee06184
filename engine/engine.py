"""The engine: commits what happens to sessions, and runs the turns that follow from it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Concatenate, TypeVar

from sqlalchemy import Connection

from engine import abilities, agents, notes
from engine.abilities import Ability, Offer
from engine.attachments.copies import Copies
from engine.attachments.downloads import Downloads
from engine.errors import Unavailable, Upstream
from engine.feed import Feed
from engine.following import Following
from engine.guard import Guard
from engine.live import Live
from engine.messages import Inbound, Origin, Signal
from engine.models import Models
from engine.notes import Happened, Pulse
from engine.replicas import Replicas
from engine.runner import Runner
from engine.sessions import debug, inbox, leases, pauses, signals, turns
from engine.sessions.work import LEASE_SECONDS, Change, Session, Work
from engine.settings import EngineSettings
from engine.spools import Spools
from engine.store import P, Store
from engine.tasks import Tasks
from engine.vault import Vault
from engine.waiting import LOOK_SECONDS, wait_while

if TYPE_CHECKING:
    from engine.relay import Relay

HEARTBEAT_SECONDS = 15

A = TypeVar("A", bound=Ability)


class Engine:
    def __init__(
        self,
        store: Store,
        vault: Vault,
        guard: Guard,
        settings: EngineSettings | None = None,
        relay: "Relay | None" = None,
    ) -> None:
        self.store = store
        self.vault = vault
        self.guard = guard
        self.settings = settings or EngineSettings()
        self.relay = relay
        self.live = Live(store, relay.tell if relay else None)
        self.runner = Runner(self)
        self.models = Models(store, vault, guard)
        self.spools = Spools(None if store.shared else self.settings.data_dir)
        self.downloads = Downloads(self)
        self.copies = Copies(store)
        self.tasks = Tasks()
        self.observers: list[Callable[[Change], None]] = []
        """Told of each change that this process has committed, on the event loop."""
        self.abilities = [ability(self) for ability in abilities.installed()]
        self._closing = False

    async def start(self) -> None:
        for ability in self.abilities:
            await ability.start()
        if self.store.shared:
            await Replicas(self).start()
        await self.runner.start()
        self.tasks.every(HEARTBEAT_SECONDS, self.live.beat)
        self.tasks.every(600, self.downloads.drop_unsent_uploads)

    async def drain(self, seconds: float) -> None:
        """Let turns finish for a while, hand the rest on, and end all feeds.

        Where other replicas stay, callers that still wait get as long again for their replies from there.
        """
        runner = self.runner
        runner.leaving = True
        runner.others_stay = not await self.store.leave()
        self.tasks.every(LOOK_SECONDS, runner.hand_on_waiting)
        await wait_while(lambda: bool(runner.held) or (runner.others_stay and self.live.has_callers()), seconds)
        runner.others_stay = not await self.store.leave()
        await runner.hand_on()
        await wait_while(lambda: runner.others_stay and self.live.has_callers(), seconds)
        self._closing = True
        await self.tasks.cancel()
        self.live.close()

    async def close(self) -> None:
        await self.drain(0)
        await self.copies.close()
        for ability in self.abilities:
            await ability.close()

    async def transact(
        self, transaction: Callable[Concatenate[Connection, P], Change], /, *args: P.args, **kwargs: P.kwargs
    ) -> Change:
        """Commit a transaction of `engine.sessions` and act on it, even if the caller stops waiting."""
        return await self.store.submit(lambda conn: transaction(conn, *args, **kwargs), self._apply)

    async def receive(self, origin: Origin, item: Inbound | Signal) -> Change:
        """Store a channel's message, for the live snapshot to answer. It is on disk when this returns."""
        if isinstance(item, Signal):
            return await self.transact(signals.receive, origin, item)
        return await self.receive_transaction(lambda conn: inbox.receive(conn, origin, item), origin.agent)

    async def receive_transaction(self, receive: Callable[[Connection], Change], agent: str) -> Change:
        """`transact` for one that takes a message in, and so is refused under overload."""
        return await self._admit(agent, receive, self._apply)

    async def follow(self, origin: Origin, inbound: Inbound) -> Following:
        """The same, for a caller that waits for the reply."""
        return await self.follow_transaction(lambda conn: inbox.receive(conn, origin, inbound), origin.agent)

    async def debug(self, agent: str, inbound: Inbound, *, remember: bool) -> Following:
        """Run the draft, in a session that no channel can reach."""
        return await self.follow_transaction(lambda conn: debug.receive(conn, agent, inbound, remember), agent)

    async def follow_transaction(self, receive: Callable[[Connection], Change], agent: str | None = None) -> Following:
        feed = Feed(self.live)

        def watch(change: Change) -> None:
            # On a shared store a later commit may have been published before this one.
            behind = change.duplicate or (self.store.shared and not change.begun)
            feed.attach(change.session.id, change.first_event - 1, behind=behind)
            self._apply(change)
            feed.catch_up_text()
            if self._closing:
                feed.close()

        try:
            change = await self._admit(agent, receive, watch)
        except BaseException:
            feed.close()
            raise
        assert change.receipt
        return Following(feed, change.receipt)

    def watch(self, session: Session, after: int | None = None) -> Feed:
        """The events after the one with the id `after`, or from now on. The caller closes the feed."""
        feed = Feed(self.live)
        feed.attach(session.id, session.last_event if after is None else min(after, session.last_event), behind=True)
        if self._closing:
            feed.close()
        return feed

    async def stop(self, session_id: str) -> bool:
        """End the running turn, keeping its text so far. Tells whether there was one."""
        session = (await self.transact(turns.request_stop, session_id)).session
        if running := self.runner.held.get((session_id, session.fence)):
            await asyncio.wait([running[1]], timeout=LEASE_SECONDS)
        elif session.stopping:
            with suppress(TimeoutError, Unavailable):
                await asyncio.wait_for(self._stopped_elsewhere(session), LEASE_SECONDS)
        return session.stopping

    async def compact(self, session_id: str) -> bool:
        """Summarise now. Tells whether there was anything to summarise."""
        change = await self.transact(turns.begin_compaction, session_id)
        if not (running := self.runner.held.get((session_id, change.session.fence))):
            return False
        turn, task = running
        await asyncio.wait([task])
        if turn.ending and turn.ending.code:
            raise Upstream("compaction_failed", f"Nothing was changed. {turn.ending.cause}")
        return turn.work.session.cursor > change.session.cursor

    async def publish(
        self,
        agent: str,
        note: str = "",
        author: str = "",
        revision: int | None = None,
        canary_percent: float | None = None,
        override_checks: str | None = None,
    ) -> int:
        draft = await self.store.read(agents.load_draft, agent)
        on = [ability for ability in self.abilities if ability.is_on(draft)]
        found = await asyncio.gather(*(ability.inspect(draft) for ability in on))
        problems = tuple(problem for some in found for problem in some)
        version = await self.store.configure(
            agents.publish, agent, note, author, revision, problems, canary_percent, override_checks
        )
        for ability in on:
            await ability.published(agent, draft)
        return version

    def ability(self, kind: type[A]) -> A:
        return next(ability for ability in self.abilities if isinstance(ability, kind))

    async def offer(self, work: Work) -> Offer:
        """What the abilities that are on in the turn's snapshot give it."""
        draft = work.snapshot.draft
        on = [ability for ability in self.abilities if ability.serves(work.snapshot)]
        offer = Offer.merged(draft.persona, [await ability.offer(work) for ability in on])
        for ability in sorted(on, key=lambda each: each.has_last_word):
            offer = await ability.adjust(work, offer)
        return offer

    def hear(self, session: Session | Pulse, ended: str | None = None) -> None:
        """Take note of what a session is like after a commit, in whichever process."""
        goes_on = session.reply_id not in (None, ended)
        self.live.end_reply(session.id, session.fence - goes_on)
        self.runner.hear(session)

    def forget(self, session_id: str) -> None:
        """The session has been deleted. Other replicas find that out by their sweep."""
        self.runner.stop(session_id)
        for feed in list(self.live.feeds.get(session_id, ())):
            feed.close()

    async def _admit(
        self, agent: str | None, receive: Callable[[Connection], Change], then: Callable[[Change], None]
    ) -> Change:
        slots = self.runner.slots
        slots.check(agent)
        slots.count(agent, 1)
        try:
            return await self.store.submit(receive, then)
        finally:
            slots.count(agent, -1)

    async def _stopped_elsewhere(self, session: Session) -> None:
        while any(p.stopping and p.fence == session.fence for p in await self.store.read(leases.pulses, [session.id])):
            if await self.store.read(pauses.find, session.id):  # No process runs it, so none would end it.
                return
            await asyncio.sleep(LOOK_SECONDS)

    def _apply(self, change: Change) -> None:
        session = change.session
        self.hear(session, change.ended)
        self.live.publish(session.id, change.events)
        if self.relay and not change.duplicate:
            self.relay.tell(Happened(session.id, notes.pack(change.events), Pulse.of(session), change.ended))
        if change.begun:
            self.runner.launch(change.begun, follows=bool(change.ended))
        for observer in self.observers:
            observer(change)
