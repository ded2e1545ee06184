"""Routing out: takes each session's messages from the outbox to its channel's adapter."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from channels import api
from channels.api.webhooks import Webhooks
from channels.contract import Adapter, Envelope
from engine.errors import Unavailable
from engine.grace import Grace
from engine.log_context import working_for
from engine.outcomes import Rejected, Retry, Sent, Unknown
from engine.sessions import outbox
from engine.sessions.outbox import Attempt, Parcel
from engine.sessions.work import LEASE_SECONDS, Change
from engine.tasks import Tasks
from router.services import Service
from router.services.channels import Channels, RunningChannel
from router.services.previews import Previews

if TYPE_CHECKING:
    from router.application import Application

log = logging.getLogger(__name__)

SWEEP_SECONDS = LEASE_SECONDS / 4
ATTEMPT_SECONDS = 60
CLOSING_SECONDS = 5
RETRY_SECONDS = 0.5

T = TypeVar("T")


class Outbox(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        webhooks = Webhooks(self.engine.store, self.engine.vault, self.engine.guard)
        self.built_in: dict[str, Adapter[Any]] = {api.CHANNEL: webhooks}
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
        if session_id in self._couriers:
            self._couriers[session_id][0].set()
        else:
            news = asyncio.Event()
            self._couriers[session_id] = news, self._tasks.start(self._deliver(session_id, news))

    async def _deliver(self, session_id: str, news: asyncio.Event) -> None:
        """One task for each session, so that a blocked chat holds up no other. The sweep ends long waits."""
        last = None
        working_for.set((session_id, None))
        try:
            while last or not self._closing:
                news.clear()
                sure_until = time.monotonic() + LEASE_SECONDS / 2
                upcoming = await _insist(partial(self.engine.store.write, outbox.advance, session_id, last))
                last = await self._attempt(upcoming, sure_until) if isinstance(upcoming, Parcel) else None
                if isinstance(upcoming, float) and upcoming < SWEEP_SECONDS:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(upcoming):
                            await news.wait()
                elif not last and not news.is_set():
                    return
        finally:
            del self._couriers[session_id]

    async def _attempt(self, parcel: Parcel, sure_until: float) -> Attempt:
        """Past `sure_until`, as after a pause of this process, another may have claimed the parcel."""
        outgoing = parcel.outgoing
        assert outgoing
        working_for.set((parcel.session_id, outgoing.id if outgoing.reply else None))
        built_in = self.built_in.get(parcel.channel)
        channel = None if built_in else await _insist(partial(self.app.service(Channels).current, parcel.channel))
        if not (adapter := channel.adapter if channel else built_in):
            return Attempt(parcel, Rejected("The channel has been deleted."), 0)
        try:
            parts = [*adapter.render(outgoing.text)] if outgoing.text or not outgoing.transfer else []
        except Exception as error:
            log.exception("%s could not be rendered", outgoing.id)
            return Attempt(parcel, Rejected(f"It could not be rendered ({type(error).__name__})."), 0)
        attempt = Attempt(parcel, Sent(), len(parts) + bool(outgoing.transfer))
        self._sending[parcel.session_id] = parcel
        try:
            if parcel.parts_sent < len(parts):
                await self._send(attempt, channel, adapter, parts[parcel.parts_sent], sure_until)
            elif outgoing.transfer:
                async with asyncio.timeout(ATTEMPT_SECONDS):
                    attempt.outcome = await adapter.transfer(parcel.address, to_staff=outgoing.transfer == "staff")
        except Unavailable as error:  # The adapter needed the database.
            attempt.outcome = Retry(error.message, maybe_sent=True)
        except Exception as error:
            log.warning("Sending %s broke off", outgoing.id, exc_info=not isinstance(error, TimeoutError))
            attempt.outcome = Unknown(f"The attempt broke off ({type(error).__name__}).")
        finally:
            del self._sending[parcel.session_id]
        attempt.resent &= isinstance(attempt.outcome, Sent | Unknown)
        if not isinstance(attempt.outcome, Sent):  # The platform's reason may quote the text. The receipt has it.
            log.warning("%s was not delivered on %s: %s", outgoing.id, parcel.channel, type(attempt.outcome).__name__)
        if channel and isinstance(attempt.outcome, Rejected) and attempt.outcome.by_credentials:
            channel.report(attempt.outcome.reason)
        return attempt

    async def _send(
        self, attempt: Attempt, channel: RunningChannel | None, adapter: Adapter[Any], part: Any, sure_until: float
    ) -> None:
        parcel, outgoing = attempt.parcel, attempt.parcel.outgoing
        assert outgoing
        preview, waited = None, False
        if channel and channel.config.previews and outgoing.receipts and not parcel.parts_sent:
            state_of = partial(self.app.service(Previews).state_of, parcel.session_id, outgoing.id)
            preview, waited = await _insist(state_of), True
        envelope = Envelope(outgoing, parcel.address, f"{outgoing.id}-{parcel.parts_sent}", preview)
        found: bool | None = False
        if parcel.unsure and not adapter.idempotent:
            found, waited = await asyncio.wait_for(adapter.find(envelope), ATTEMPT_SECONDS), True
        if found:
            return
        waited |= bool(channel and await channel.rates.wait(adapter.rates(parcel.address)))
        news = self._couriers[parcel.session_id][0]  # A takeover may have been committed along with the claim.
        while waited or news.is_set() or time.monotonic() > sure_until:
            news.clear()
            waited, sure_until = False, time.monotonic() + LEASE_SECONDS / 2
            if not await _insist(partial(self.engine.store.write, outbox.still_claimed, parcel)):
                return  # The staff or another replica have taken over. The outcome of a lost claim is not recorded.
        attempt.resent = found is None
        async with asyncio.timeout(ATTEMPT_SECONDS):
            attempt.outcome = await adapter.send(envelope, part)
        attempt.late = time.monotonic() > sure_until and isinstance(attempt.outcome, Sent | Unknown)


async def _insist(use: Callable[[], Awaitable[T]]) -> T:
    """Wait for the database. An attempt whose outcome were forgotten would be made again."""
    while True:
        with suppress(Unavailable):
            return await use()
        await asyncio.sleep(RETRY_SECONDS)


SERVICE = Outbox
