"""Routing out: takes each session's messages from the outbox to its channel's adapter."""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from channels.contract import Adapter
from engine.base.log_context import working_for
from engine.base.retries import patiently, wait_until_set
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.outcomes import Rejected, Sent
from engine.sessions import LEASE_SECONDS, Attempt, Parcel, RenewalWindow, RestorePause, outbox
from engine.store import Spools, Store, reserve
from router.routing.attempt import Claim, PartSender, RenderedParts
from router.routing.channels import Channels
from router.routing.files import StoredFiles
from router.routing.previews import Previews

log = logging.getLogger(__name__)

SWEEP_SECONDS = LEASE_SECONDS / 4
CLOSING_SECONDS = 5


class Outbox(Service):
    def __init__(
        self,
        store: Store,
        spools: Spools,
        pause: RestorePause,
        channels: Channels,
        previews: Previews,
        built_in: Mapping[str, Adapter[Any]],
    ) -> None:
        self._store = store
        self._files = StoredFiles(store, spools)
        self._pause = pause
        self._channels = channels
        self._previews = previews
        self._built_in = built_in
        """The adapters of what leaves through no configured channel, by channel name."""
        self._tasks = Tasks()
        self._started = self._closing = False
        self._renewal_window = RenewalWindow()
        self._senders: dict[str, tuple[asyncio.Event, asyncio.Task[None]]] = {}
        self._sending: dict[str, Parcel] = {}

    async def start(self, tasks: Tasks) -> None:
        if self._store.alone:
            await self._store.write(outbox.expire_leases)
        self._started = True
        await self.sweep()
        self._tasks.every(SWEEP_SECONDS, self.sweep)

    async def close(self) -> None:
        """Waits for the attempts in flight, since one that is cut off could be delivered twice."""
        self._closing = True
        for news, _ in self._senders.values():
            news.set()
        if self._senders:
            await asyncio.wait([task for _, task in self._senders.values()], timeout=CLOSING_SECONDS)
        await self._tasks.cancel()

    async def sweep(self) -> None:
        with self._renewal_window.round() as may_take_over:
            if self._sending:
                await self._store.write(outbox.renew, list(self._sending.values()))
            due = await self._store.read(outbox.due_sessions, SWEEP_SECONDS)
        for session_id in due if may_take_over else ():
            self.deliver(session_id)

    def deliver(self, session_id: str) -> None:
        """Start sending what the session has in the outbox."""
        if self._pause.holds or not self._started:  # The first sweep after that finds it.
            return
        if session_id in self._senders:
            self._senders[session_id][0].set()
        else:
            news = asyncio.Event()
            self._senders[session_id] = news, self._tasks.start(self._send_on_reserve(session_id, news))

    async def _send_on_reserve(self, session_id: str, news: asyncio.Event) -> None:
        """What is stored already goes out on a full disk too, and so does the alert about that."""
        with reserve.allowed():
            await self._send_all(session_id, news)

    async def _send_all(self, session_id: str, news: asyncio.Event) -> None:
        """One task for each session, so that a blocked chat holds up no other. The sweep ends long waits."""
        last, rendering = None, RenderedParts()
        working_for.set((session_id, None))
        try:
            while last or not self._closing:
                claim = Claim(news)
                # The last outcome must be stored, or that attempt would be made again.
                upcoming = await patiently(partial(self._store.write, outbox.advance, session_id, last))
                last = await self._attempt(upcoming, claim, rendering) if isinstance(upcoming, Parcel) else None
                if isinstance(upcoming, float) and upcoming < SWEEP_SECONDS:
                    await wait_until_set(news, upcoming)
                elif not last and not news.is_set():
                    return
        finally:
            del self._senders[session_id]

    async def _attempt(self, parcel: Parcel, claim: Claim, rendering: RenderedParts) -> Attempt:
        outgoing = parcel.outgoing
        assert outgoing
        working_for.set((parcel.session_id, outgoing.id if outgoing.reply else None))
        built_in = self._built_in.get(parcel.channel)
        channel = None if built_in else await patiently(partial(self._channels.current, parcel.channel))
        if not (adapter := channel.adapter if channel else built_in):
            return Attempt(parcel, Rejected("The channel has been deleted."), 0)
        self._sending[parcel.session_id] = parcel
        try:
            sender = PartSender(self._store, self._files, self._previews, parcel, claim, adapter, channel)
            attempt = await sender.attempt(rendering)
        finally:
            del self._sending[parcel.session_id]
        outcome = attempt.outcome
        if not isinstance(outcome, Sent):  # The platform's reason may quote the text. The receipt has it.
            log.warning("%s was not delivered on %s: %s", outgoing.id, parcel.channel, type(outcome).__name__)
        if channel and isinstance(outcome, Rejected) and outcome.by_credentials:
            channel.report(outcome.reason, "credentials")
        return attempt
