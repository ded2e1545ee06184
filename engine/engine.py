"""The engine: commits what happens to sessions, and runs the turns that follow from it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, TypeVar

from sqlalchemy import Connection

from engine import abilities, agents
from engine.abilities import Ability, Offer
from engine.attachments.downloads import Downloads
from engine.errors import NotFound, Upstream
from engine.following import Following
from engine.guard import Guard
from engine.live import Feed, Live
from engine.messages import Inbound, Origin, Signal
from engine.models import Models
from engine.sessions import debug, inbox, leases, signals, turns
from engine.sessions.work import LEASE_SECONDS, Change, Session, Work
from engine.settings import EngineSettings
from engine.store import P, Store
from engine.tasks import Tasks
from engine.turn import Turn
from engine.vault import Vault

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15

A = TypeVar("A", bound=Ability)


class Engine:
    def __init__(self, store: Store, vault: Vault, guard: Guard, settings: EngineSettings | None = None) -> None:
        self.store = store
        self.vault = vault
        self.guard = guard
        self.settings = settings or EngineSettings()
        self.commands = self.settings.mcp_servers
        """The MCP servers that run a command, by name."""
        self.live = Live(store)
        self.models = Models(store, vault, guard)
        self.downloads = Downloads(self)
        self.tasks = Tasks()
        self.observers: list[Callable[[Change], None]] = []
        """Told of each committed change, on the event loop."""
        self.abilities = [ability(self) for ability in abilities.installed()]
        self._running: dict[leases.Held, tuple[Turn, asyncio.Task[None]]] = {}
        self._closing = False

    async def start(self) -> None:
        for ability in self.abilities:
            await ability.start()
        await self._reclaim(at_once=self.store.alone)
        self.tasks.every(LEASE_SECONDS / 4, self._keep_leases)
        self.tasks.every(HEARTBEAT_SECONDS, self.live.beat)
        self.tasks.every(600, self.downloads.drop_unsent_uploads)

    async def drain(self, seconds: float) -> None:
        """Let turns finish for a while, then hand the rest on to the next process, and end all feeds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._running:
                    await asyncio.wait([task for _, task in self._running.values()])
        self._closing = True
        held = list(self._running)
        await self.tasks.cancel()
        self.live.close()
        if held:
            await self.store.write(leases.release, held)

    async def close(self) -> None:
        await self.drain(0)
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
        return await self.transact(inbox.receive, origin, item)

    async def follow(self, origin: Origin, inbound: Inbound) -> Following:
        """The same, for a caller that waits for the reply."""
        return await self.follow_transaction(lambda conn: inbox.receive(conn, origin, inbound))

    async def debug(self, agent: str, inbound: Inbound, *, remember: bool) -> Following:
        """Run the draft, in a session that no channel can reach."""
        return await self.follow_transaction(lambda conn: debug.receive(conn, agent, inbound, remember))

    async def follow_transaction(self, receive: Callable[[Connection], Change]) -> Following:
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
            change = await self.store.submit(receive, watch)
        except BaseException:
            feed.close()
            raise
        assert change.receipt
        return Following(feed, change.receipt)

    def watch(self, session: Session, after: int | None = None) -> Feed:
        """The events after the one with the id `after`, or from now on. The caller closes the feed."""
        feed = Feed(self.live)
        feed.attach(session.id, session.last_event if after is None else min(after, session.last_event), behind=True)
        return feed

    async def stop(self, session_id: str) -> bool:
        """End the running turn, keeping its text so far. Tells whether there was one."""
        session = (await self.transact(turns.request_stop, session_id)).session
        if running := self._running.get((session_id, session.fence)):
            await asyncio.wait([running[1]], timeout=LEASE_SECONDS)
        return session.stopping

    async def compact(self, session_id: str) -> bool:
        """Summarise now. Tells whether there was anything to summarise."""
        change = await self.transact(turns.begin_compaction, session_id)
        if not (running := self._running.get((session_id, change.session.fence))):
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
    ) -> int:
        draft = await self.store.read(agents.load_draft, agent)
        found = await asyncio.gather(*(ability.inspect(draft) for ability in self.abilities if ability.is_on(draft)))
        problems = tuple(problem for some in found for problem in some)
        return await self.store.configure(agents.publish, agent, note, author, revision, problems, canary_percent)

    def ability(self, kind: type[A]) -> A:
        return next(ability for ability in self.abilities if isinstance(ability, kind))

    async def offer(self, work: Work) -> Offer:
        """What the abilities that are on in the turn's snapshot give it."""
        draft = work.snapshot.draft
        on = [ability for ability in self.abilities if ability.serves(work.snapshot)]
        offer = Offer.merged(draft.persona, [await ability.offer(work) for ability in on])
        for ability in on:
            offer = await ability.adjust(work, offer)
        return offer

    def _apply(self, change: Change) -> None:
        session = change.session
        if change.ended:
            self.live.end_reply(session.id, change.ended)
        self.live.publish(session.id, change.events)
        if current := self._running.get((session.id, session.fence)):
            current[0].holder.hear(session)
        elif outdated := self._running.get((session.id, session.fence - 1)):
            outdated[0].holder.stop()
        if change.begun and not self._closing:
            self._launch(change.begun)
        for observer in self.observers:
            observer(change)

    def _launch(self, work: Work) -> None:
        held, turn = (work.session.id, work.fence), Turn(self, work)
        if work.kind == "reply":
            self.live.begin_reply(work.session.id, work.reply_id)
            if work.resumed:
                turn.holder.show_checkpoint()
        task = self.tasks.start(turn.run())
        self._running[held] = turn, task
        task.add_done_callback(lambda _: self._running.pop(held))

    async def _keep_leases(self) -> None:
        if self._running:
            await self.store.write(leases.renew, list(self._running))
        await self._reclaim(at_once=False)

    async def _reclaim(self, *, at_once: bool) -> None:
        for held in await self.store.read(leases.expired, at_once):
            if held not in self._running:
                log.warning("Taking over the interrupted turn of %s", held[0])
                with suppress(NotFound):
                    await self.transact(leases.reclaim, held, at_once)
