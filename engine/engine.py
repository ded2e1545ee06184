"""The engine's facade, and all of its wiring: which parts there are, what each is handed, and what follows a commit."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, Concatenate, Protocol

from sqlalchemy import Connection

from engine.abilities import (
    Actions,
    Attributes,
    Handoff,
    HttpTools,
    KeyEvents,
    Knowledge,
    Mcp,
    Options,
    Pins,
    Skills,
    Verifiers,
)
from engine.actions import ActionRunner
from engine.agents import DryRun, Outside, Publisher, Publishing, Review, stored_agents
from engine.archives import Archiver
from engine.base.retries import LOOK_SECONDS
from engine.base.service import Service
from engine.base.settings import EngineSettings
from engine.base.tasks import Tasks
from engine.chats import ChatTools, HostedChats
from engine.contacts import ContactBook
from engine.desk import Deadlines, intake, signals
from engine.errors import Unavailable, Upstream
from engine.guard import Guard
from engine.insight import Insight, Reports
from engine.knowledge import KnowledgeEditor, Library
from engine.live import AwaitedReply, Feed, Happened, Live, broadcasts
from engine.messages import Attachment, Inbound, Origin, Signal
from engine.models import Models
from engine.privacy import Eraser, export
from engine.replay import Recordings, ReplayRunner, Replays, gate
from engine.search import Indexer
from engine.sessions import LEASE_SECONDS, Change, Pulse, RestorePause, Session, Work, leases, transcript, turns
from engine.skills import Platform
from engine.store import P, Spools, Store, Vault
from engine.tools import AccessTokens, McpConnections
from engine.tools.http.sender import Sender
from engine.turns import (
    Abilities,
    Audio,
    Copies,
    Delay,
    Downloads,
    Lease,
    Offer,
    Reader,
    Replicas,
    Runner,
    Turn,
    debug,
    offered_tools,
    pauses,
)
from engine.usage import Quota, UsageCleanup

if TYPE_CHECKING:
    from engine.live.relay import Relay  # Importing it loads the Redis client.


class Surroundings(Protocol):
    """All that the engine asks of the application around it. It asks nothing before `Engine.start`."""

    def deliver(self, session_id: str) -> None:
        """The session's outbox has something new."""

    def preview(self, change: Change) -> None:
        """A turn has begun or ended, so its platform may show it or stop doing so."""

    def count(self, change: Change) -> None:
        """A transaction was committed, which the metrics may count."""

    def origin_of(self, conn: Connection, session: Session) -> Origin | None:
        """The session's channel as it is today, with its limits. None if that is gone."""

    async def download(self, channel: str, attachment: Attachment) -> AsyncIterator[bytes]: ...

    async def upload_quotas(self, channel: str, sender: str) -> list[Quota]: ...

    async def has_own_staff(self, channel: str) -> bool: ...

    async def add_chat_tools(self, work: Work, offer: Offer) -> Offer: ...


class Engine:
    def __init__(
        self,
        store: Store,
        vault: Vault,
        guard: Guard,
        settings: EngineSettings,
        surroundings: Surroundings,
        relay: "Relay | None" = None,
    ) -> None:
        self.store = store
        self.vault = vault
        self.guard = guard
        self.settings = settings
        self.relay = relay
        self._surroundings = surroundings
        self._closing = False

        self.tasks = tasks = Tasks()
        transact = self.transact
        self.pause = RestorePause(store)
        self.live = Live(store, relay.tell if relay else None)
        self.models = Models(store, vault, guard)
        self.spools = Spools(None if store.shared else settings.data_dir)
        self.downloads = Downloads(store, self.spools, transact, surroundings.download, surroundings.upload_quotas)
        self._copies = Copies(store, self.spools)
        self._audio = Audio(store, self.spools, self.models, guard)
        self.access_tokens = AccessTokens(guard, tasks)
        self.http_sender = Sender(guard, self.access_tokens)
        self.mcp = McpConnections(store, vault, guard, self.access_tokens, self.spools, settings.mcp_servers)
        self.knowledge = Library(store, vault, guard, self.models, settings.embedding_model)
        self.platform_skills = Platform(store, settings.skills_dir)

        self.abilities = Abilities(
            [
                Attributes(store, transact),
                Handoff(store, transact, surroundings.has_own_staff),
                HttpTools(store, vault, self.http_sender),
                KeyEvents(store, transact),
                Knowledge(store, self.knowledge, self.live),
                Mcp(self.mcp),
                Pins(store, self.mcp),
                Options(),
                Skills(store, self.platform_skills),
                ChatTools(surroundings.add_chat_tools),
                Recordings(store, transact),  # It stands in for every real call. Those below only wrap a call.
                Verifiers(store, self.mcp),
                Actions(store, vault, self.mcp),  # It holds calls with their pins, so it comes after those.
            ]
        )
        self.publisher = Publisher(self.abilities, gate.admit)
        self.runner = Runner(store, self.live, transact, self._new_turn, self.pause, tasks, settings.max_turns)
        self.actions = ActionRunner(store, transact, self.abilities.equip, surroundings.origin_of, self.pause, tasks)
        self.deadlines = Deadlines(store, transact, self.pause)
        self.insight = Insight(store, tasks, settings.currency)
        self.indexer = Indexer(store)
        self.archiver = Archiver(store, settings.data_dir)
        self.eraser = Eraser(store, transact, self.runner.forget, self.archiver, self.pause)
        self.replay_runner = ReplayRunner(
            store, transact, self.models, self.runner, self.archiver.read, self.abilities.tool_names()
        )
        self.usage_cleanup = UsageCleanup(store)
        self.contacts = ContactBook(store)
        self.reports = Reports(store, self.publisher, settings.currency)
        self.replays = Replays(store, transact, self.publisher, self.replay_runner.look)
        self.knowledge_editor = KnowledgeEditor(store, vault, self.knowledge)
        self.dry_run = DryRun(store, vault, guard, self.publisher, settings.currency)
        self.chats = HostedChats(store, transact, self.archiver, self.archive)

        self._services: list[Service] = [
            self.pause,
            self.knowledge,
            self.mcp,
            self.platform_skills,
            self.downloads,
            self._copies,
            self.live,
            Replicas(store, relay, self.live, self.runner),
            self.actions,
            self.runner,  # It resumes interrupted turns, which may use all of the above.
            self.deadlines,
            self.insight,
            self.indexer,
            self.archiver,
            self.eraser,
            self.replay_runner,
            self.usage_cleanup,
        ]

    async def start(self) -> None:
        for service in self._services:
            await service.start(self.tasks)

    async def drain(self, seconds: float) -> None:
        """Let turns finish for a while, hand the rest on, and end all background work and all feeds."""
        await self.runner.drain(seconds)
        await self.actions.drain(seconds)
        self._closing = True
        await self.tasks.cancel()
        self.live.close_feeds()

    async def close(self) -> None:
        await self.drain(0)
        for service in reversed(self._services):
            await service.close()

    async def transact(
        self, transaction: Callable[Concatenate[Connection, P], Change], /, *args: P.args, **kwargs: P.kwargs
    ) -> Change:
        """Commit a transaction on a session and act on it, even if the caller stops waiting."""
        return await self.store.submit(lambda conn: transaction(conn, *args, **kwargs), self._after_commit)

    async def receive(self, origin: Origin, item: Inbound | Signal) -> Change:
        """Store a channel's message, for the live snapshot to answer. It is on disk when this returns."""
        if isinstance(item, Signal):
            return await self.transact(signals.receive, origin, item)
        return await self.receive_transaction(lambda conn: intake.receive(conn, origin, item), origin.agent)

    async def receive_transaction(self, receive: Callable[[Connection], Change], agent: str) -> Change:
        """Commit a transaction that takes a message in, and act on it. Under overload it is refused."""
        return await self._admit(agent, receive, self._after_commit)

    async def follow(self, origin: Origin, inbound: Inbound) -> AwaitedReply:
        """Store a message as `receive` does, for a caller that waits for the reply."""
        return await self.follow_transaction(lambda conn: intake.receive(conn, origin, inbound), origin.agent)

    async def debug(self, agent: str, inbound: Inbound, *, remember: bool) -> AwaitedReply:
        """Run the draft, in a session that no channel can reach."""
        return await self.follow_transaction(
            lambda conn: debug.receive(conn, self.publisher, agent, inbound, remember), agent
        )

    async def follow_transaction(
        self, receive: Callable[[Connection], Change], agent: str | None = None
    ) -> AwaitedReply:
        feed = Feed(self.live)

        def watch(change: Change) -> None:
            # On a shared store a later commit may have been published before this one.
            behind = change.duplicate or (self.store.shared and not change.begun)
            feed.attach(change.session.id, change.first_event - 1, behind=behind)
            self._after_commit(change)
            feed.catch_up_text()
            if self._closing:
                feed.close()

        try:
            change = await self._admit(agent, receive, watch)
        except BaseException:
            feed.close()
            raise
        assert change.receipt
        return AwaitedReply(feed, change.receipt)

    def watch(self, session: Session, after: int | None = None) -> Feed:
        """The events after the one with the id `after`, or from now on. The caller closes the feed."""
        feed = Feed(self.live)
        feed.attach(session.id, session.last_event if after is None else min(after, session.last_event), behind=True)
        if self._closing:
            feed.close()
        return feed

    async def agent_session(self, session_id: str) -> Session:
        """The session, if it is one that the team may see."""
        return await self.store.read(transcript.agent_session, session_id)

    async def stop(self, session_id: str) -> bool:
        """End the running turn, keeping its text so far. Tells whether there was one."""
        session = (await self.transact(turns.request_stop, session_id)).session
        if not await self.runner.finished(session_id, session.fence, LEASE_SECONDS) and session.stopping:
            with suppress(TimeoutError, Unavailable):
                await asyncio.wait_for(self._stopped_elsewhere(session), LEASE_SECONDS)
        return session.stopping

    async def compact(self, session_id: str) -> bool:
        """Summarise now. Tells whether there was anything to summarise."""
        change = await self.transact(turns.begin_compaction, session_id)
        if not (turn := await self.runner.finished(session_id, change.session.fence)):
            return False
        if turn.ending and turn.ending.code:
            raise Upstream("compaction_failed", f"Nothing was changed. {turn.ending.cause}")
        return turn.work.session.cursor > change.session.cursor

    async def archive(self, session_id: str) -> None:
        """Write the session to an archive, and remove the live copy."""
        await self.archiver.archive(session_id)
        self.runner.forget(session_id)

    async def export_contact(self, contact: str) -> IO[bytes]:
        """A zip file of all that is stored of the contact. The caller closes it."""
        return await export.as_zip(self.store, self.archiver, contact)

    async def review_publish(self, agent: str) -> Review:
        return await self.store.read(self.publisher.review_publish, agent, await self._inspect(agent))

    async def publish(self, agent: str, asked: Publishing) -> int:
        return await self.store.configure(self.publisher.publish, agent, asked, await self._inspect(agent))

    async def tools_offered_to(self, profile: str) -> dict[str, list[dict[str, Any]]]:
        """The tools' definitions of each live version, canary and draft that uses the profile."""
        return await offered_tools.by_agent(self.store, self.publisher, self.abilities, profile)

    async def _inspect(self, agent: str) -> Outside:
        draft = await self.store.read(stored_agents.load_draft, agent)
        live = await self.store.read(stored_agents.live_snapshot, agent)
        return await self.abilities.inspect(agent, live, draft)

    def _after_commit(self, change: Change) -> None:
        """All that follows from a transaction on a session that this process has committed."""
        session = change.session
        self.runner.hear(session, change.ended)
        self.live.publish(session.id, change.events)
        if self.relay and not change.duplicate:
            self.relay.tell(Happened(session.id, broadcasts.pack(change.events), Pulse.of(session), change.ended))
        if change.begun:
            self.runner.launch(change.begun, follows=bool(change.ended))
        if change.action_may_run:
            self.actions.look_at(session.id)
        if change.begun or change.ended:
            self._surroundings.preview(change)
        if change.outgoing:
            self._surroundings.deliver(session.id)
        if change.ended:
            self.insight.notice_failure(change)
            self.replay_runner.notice_ending(change)
        self.knowledge.bulk.note_activity()
        self._surroundings.count(change)

    def _new_turn(self, work: Work) -> Turn:
        lease = Lease(work, self.store, self.live, self.transact)
        patience = Delay(work, lease, self.transact, self.tasks).patience()
        reader = Reader(work, patience, self.store, self.downloads, self._copies, self._audio)
        return Turn(work, lease, patience, reader, self.models, self.abilities, self.actions.outcomes)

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
            if await self.store.read(pauses.find, session.id):  # No process runs a paused turn, so none would end it.
                return
            await asyncio.sleep(LOOK_SECONDS)
