"""Routing out: takes each session's messages from the outbox to its channel's adapter."""

import asyncio
import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from channels.api.webhooks import Webhooks
from channels.contract import Adapter
from engine import built_in_channels
from engine.grace import Grace
from engine.log_context import working_for
from engine.outcomes import Rejected, Sent
from engine.sessions import outbox
from engine.sessions.outbox import Attempt, Parcel
from engine.sessions.work import LEASE_SECONDS, Change
from engine.store import reserve
from engine.tasks import Tasks
from engine.waiting import patiently, wait_until_set
from router.sending import Claim, Rendering, Sending
from router.services import Service
from router.services.channels import Channels

if TYPE_CHECKING:
    from router.application import Application

log = logging.getLogger(__name__)

SWEEP_SECONDS = LEASE_SECONDS / 4
CLOSING_SECONDS = 5


class Outbox(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        webhooks = Webhooks(self.engine.store, self.engine.vault, self.engine.guard)
        self.built_in: dict[str, Adapter[Any]] = {built_in_channels.API: webhooks}
        """The adapters of what leaves through no configured channel, by channel name."""
        self._tasks = Tasks()
        self._closing = False
        self._grace = Grace()
        self._couriers: dict[str, tuple[asyncio.Event, asyncio.Task[None]]] = {}
        self._sending: dict[str, Parcel] = {}

    async def start(self) -> None:
        self.engine.observers.append(self._observe)
        if self.engine.store.alone:
            await self.engine.store.write(outbox.expire_leases)
        await self.sweep()
        self._tasks.every(SWEEP_SECONDS, self.sweep)

    async def close(self) -> None:
        """Attempts in flight may end first, since each one cut off could become a double."""
        self._closing = True
        for news, _ in self._couriers.values():
            news.set()
        if self._couriers:
            await asyncio.wait([task for _, task in self._couriers.values()], timeout=CLOSING_SECONDS)
        await self._tasks.cancel()

    def _observe(self, change: Change) -> None:
        if change.outgoing:
            self._wake(change.session.id)

    async def sweep(self) -> None:
        with self._grace.round() as may_take_over:
            if self._sending:
                await self.engine.store.write(outbox.renew, list(self._sending.values()))
            due = await self.engine.store.read(outbox.due_sessions, SWEEP_SECONDS)
        for session_id in due if may_take_over else ():
            self._wake(session_id)

    def _wake(self, session_id: str) -> None:
        if self.app.pause.holds:  # The first sweep after the pause finds it.
            return
        if session_id in self._couriers:
            self._couriers[session_id][0].set()
        else:
            news = asyncio.Event()
            self._couriers[session_id] = news, self._tasks.start(self._deliver_on_reserve(session_id, news))

    async def _deliver_on_reserve(self, session_id: str, news: asyncio.Event) -> None:
        """What is stored already goes out on a full disk too, and so does the alert about that."""
        with reserve.allowed():
            await self._deliver(session_id, news)

    async def _deliver(self, session_id: str, news: asyncio.Event) -> None:
        """One task for each session, so that a blocked chat holds up no other. The sweep ends long waits."""
        last, rendering = None, Rendering()
        working_for.set((session_id, None))
        try:
            while last or not self._closing:
                claim = Claim(news)
                # An attempt whose outcome were forgotten would be made again.
                upcoming = await patiently(partial(self.engine.store.write, outbox.advance, session_id, last))
                last = await self._attempt(upcoming, claim, rendering) if isinstance(upcoming, Parcel) else None
                if isinstance(upcoming, float) and upcoming < SWEEP_SECONDS:
                    await wait_until_set(news, upcoming)
                elif not last and not news.is_set():
                    return
        finally:
            del self._couriers[session_id]

    async def _attempt(self, parcel: Parcel, claim: Claim, rendering: Rendering) -> Attempt:
        outgoing = parcel.outgoing
        assert outgoing
        working_for.set((parcel.session_id, outgoing.id if outgoing.reply else None))
        built_in = self.built_in.get(parcel.channel)
        channel = None if built_in else await patiently(partial(self.app.service(Channels).current, parcel.channel))
        if not (adapter := channel.adapter if channel else built_in):
            return Attempt(parcel, Rejected("The channel has been deleted."), 0)
        self._sending[parcel.session_id] = parcel
        try:
            attempt = await Sending(self.app, parcel, claim, adapter, channel).attempt(rendering)
        finally:
            del self._sending[parcel.session_id]
        outcome = attempt.outcome
        if not isinstance(outcome, Sent):  # The platform's reason may quote the text. The receipt has it.
            log.warning("%s was not delivered on %s: %s", outgoing.id, parcel.channel, type(outcome).__name__)
        if channel and isinstance(outcome, Rejected) and outcome.by_credentials:
            channel.report(outcome.reason)
        return attempt


SERVICE = Outbox
