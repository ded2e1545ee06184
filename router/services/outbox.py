"""Routing out: takes each session's messages from the outbox to its channel's adapter."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from channels import api
from channels.api.webhooks import Webhooks
from channels.contract import Adapter, Envelope
from engine.outcomes import Outcome, Rejected, Sent, Unknown
from engine.sessions import outbox
from engine.sessions.outbox import Attempt, Parcel
from engine.sessions.work import LEASE_SECONDS, Change
from engine.tasks import Tasks
from router.services import Service
from router.services.channels import Channels

if TYPE_CHECKING:
    from router.application import Application

log = logging.getLogger(__name__)

SWEEP_SECONDS = LEASE_SECONDS / 4
ATTEMPT_SECONDS = 60
CLOSING_SECONDS = 5


class Outbox(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self._webhooks = Webhooks(self.engine.store, self.engine.vault, self.engine.guard)
        self._tasks = Tasks()
        self._couriers: dict[str, tuple[asyncio.Event, asyncio.Task[None]]] = {}
        self._sending: dict[str, Parcel] = {}

    async def start(self) -> None:
        self.engine.observers.append(self._observe)
        if self.engine.store.alone:
            await self.engine.store.write(outbox.expire_leases)
        await self._sweep()
        self._tasks.every(SWEEP_SECONDS, self._sweep)

    async def close(self) -> None:
        """Attempts in flight may end first, since each one cut off could become a double."""
        self.engine.observers.remove(self._observe)
        if self._couriers:
            await asyncio.wait([task for _, task in self._couriers.values()], timeout=CLOSING_SECONDS)
        await self._tasks.cancel()

    def _observe(self, change: Change) -> None:
        if change.outgoing:
            self._wake(change.session.id)

    async def _sweep(self) -> None:
        if self._sending:
            await self.engine.store.write(outbox.renew, list(self._sending.values()))
        for session_id in await self.engine.store.read(outbox.due_sessions):
            self._wake(session_id)

    def _wake(self, session_id: str) -> None:
        if session_id in self._couriers:
            self._couriers[session_id][0].set()
        else:
            news = asyncio.Event()
            self._couriers[session_id] = news, self._tasks.start(self._deliver(session_id, news))

    async def _deliver(self, session_id: str, news: asyncio.Event) -> None:
        """One task for each session, so that a blocked chat holds up no other. Long waits are the sweep's."""
        last = None
        try:
            while True:
                news.clear()
                upcoming = await self.engine.store.write(outbox.advance, session_id, last)
                last = await self._attempt(upcoming) if isinstance(upcoming, Parcel) else None
                if isinstance(upcoming, float) and upcoming < SWEEP_SECONDS:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(news.wait(), upcoming)
                elif not last and not news.is_set():
                    return
        finally:
            del self._couriers[session_id]

    async def _attempt(self, parcel: Parcel) -> Attempt:
        assert parcel.outgoing
        if (adapter := await self._adapter(parcel.channel)) is None:
            return Attempt(parcel, Rejected("The channel has been deleted."), 0)
        try:
            parts = adapter.render(parcel.outgoing.text)
        except Exception as error:
            log.exception("%s could not be rendered", parcel.outgoing.id)
            return Attempt(parcel, Rejected(f"It could not be rendered ({type(error).__name__})."), 0)
        if parcel.parts_sent >= len(parts):
            return Attempt(parcel, Sent(), len(parts))
        envelope = Envelope(parcel.outgoing, parcel.address, f"{parcel.outgoing.id}-{parcel.parts_sent}")
        self._sending[parcel.session_id] = parcel
        found: bool | None = False
        outcome: Outcome
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                if parcel.unsure and not adapter.idempotent:
                    found = await adapter.find(envelope)
                outcome = Sent() if found else await adapter.send(envelope, parts[parcel.parts_sent])
        except Exception as error:
            log.exception("Sending %s broke off", envelope.marker)
            outcome = Unknown(f"The attempt broke off ({type(error).__name__}).")
        finally:
            del self._sending[parcel.session_id]
        if not isinstance(outcome, Sent):
            log.warning("%s was not delivered on %s: %s", envelope.marker, parcel.channel, outcome.reason)
        return Attempt(parcel, outcome, len(parts), resent=found is None and isinstance(outcome, Sent | Unknown))

    async def _adapter(self, channel: str) -> Adapter[Any] | None:
        if channel == api.CHANNEL:
            return self._webhooks
        running = await self.app.service(Channels).current(channel)
        return running.adapter if running else None


SERVICE = Outbox
