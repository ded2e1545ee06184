"""One attempt at one part of a message from the outbox."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from channels.contract import UPLOAD_SECONDS, Adapter, Envelope, Json
from channels.kit.renderer import lay_out
from engine.base.retries import patiently
from engine.errors import Unavailable
from engine.messages import Address, Attachment, Outgoing
from engine.outcomes import Outcome, Rejected, Retry, Sent, Unknown
from engine.sessions import LEASE_SECONDS, Attempt, Parcel, outbox
from engine.store import Store
from router.routing import files
from router.routing.previews import Previews
from router.routing.running_channel import RunningChannel

log = logging.getLogger(__name__)

ATTEMPT_SECONDS = 60


class Claim:
    """This process's right to send a session's next part. Make it just before claiming in the database."""

    def __init__(self, news: asyncio.Event) -> None:
        self._news = news
        """Set when the session's outbox has changed, as by a takeover."""
        self.renew()

    def renew(self) -> None:
        self._news.clear()
        self._sure_until = time.monotonic() + LEASE_SECONDS / 2

    @property
    def is_old(self) -> bool:
        """Whether so much time has passed, as in a pause of this process, that another may have claimed the part."""
        return time.monotonic() > self._sure_until

    @property
    def is_doubtful(self) -> bool:
        return self._news.is_set() or self.is_old


class RenderedParts:
    """Keeps the parts of the message that a session is sending, from one attempt to the next."""

    def __init__(self) -> None:
        self._of: tuple[Adapter[Any], str, Address] | None = None
        self._parts: Sequence[Any] = ()

    async def parts(self, adapter: Adapter[Any], outgoing: Outgoing, address: Address) -> Sequence[Any]:
        if self._of != (adapter, outgoing.id, address):
            self._parts = await lay_out(adapter, outgoing, address)
            self._of = adapter, outgoing.id, address
        return self._parts


class PartSender:
    """Sends one part. `channel` is None for a built-in adapter, which has no previews and no rate limits."""

    def __init__(
        self,
        store: Store,
        stored_files: files.StoredFiles,
        previews: Previews,
        parcel: Parcel,
        claim: Claim,
        adapter: Adapter[Any],
        channel: RunningChannel | None,
    ) -> None:
        assert parcel.outgoing
        self._store = store
        self._files = stored_files
        self._previews = previews
        self._parcel = parcel
        self._outgoing = parcel.outgoing
        self._claim = claim
        self._adapter = adapter
        self._channel = channel
        self._has_waited = False

    async def attempt(self, rendering: RenderedParts) -> Attempt:
        """A transfer counts as one more part, after the text."""
        parcel, outgoing = self._parcel, self._outgoing
        only_transfers = outgoing.transfer and not outgoing.text
        try:
            parts = [] if only_transfers else await rendering.parts(self._adapter, outgoing, parcel.address)
        except Exception as error:
            log.exception("%s could not be rendered", outgoing.id)
            return Attempt(parcel, Rejected(f"It could not be rendered ({type(error).__name__})."), 0)
        attempt = Attempt(parcel, Sent(), len(parts) + bool(outgoing.transfer))
        try:
            if parcel.parts_sent < len(parts):
                await self._send(attempt, parts[parcel.parts_sent])
            elif outgoing.transfer:
                to_staff = outgoing.transfer == "staff"
                async with asyncio.timeout(ATTEMPT_SECONDS):
                    attempt.outcome = await self._adapter.transfer(parcel.address, to_staff=to_staff)
        except Unavailable as error:  # The adapter needed the database.
            attempt.outcome = Retry(error.message, maybe_sent=True)
        except Exception as error:
            log.warning("Sending %s broke off", outgoing.id, exc_info=not isinstance(error, TimeoutError))
            attempt.outcome = Unknown(f"The attempt broke off ({type(error).__name__}).")
        attempt.resent &= isinstance(attempt.outcome, Sent | Unknown)
        return attempt

    async def _send(self, attempt: Attempt, part: Any) -> None:
        parcel, adapter = self._parcel, self._adapter
        file = part if isinstance(part, Attachment) else None
        envelope = Envelope(self._outgoing, parcel.address, parcel.parts_sent, await self._preview(), file)
        if not file:
            return await self._deliver(attempt, envelope, partial(adapter.send, envelope, part), ATTEMPT_SECONDS)
        if obstacle := files.obstacle(adapter.shows(parcel.address), file):
            attempt.outcome = obstacle
        else:
            async with self._files.content(file) as content:
                if content is None:
                    attempt.outcome = Rejected("It is no longer stored.")
                else:
                    send = partial(adapter.send_file, envelope, file, content)
                    await self._deliver(attempt, envelope, send, ATTEMPT_SECONDS + UPLOAD_SECONDS)
        if isinstance(attempt.outcome, Rejected):
            attempt.outcome = files.named(attempt.outcome, self._outgoing, file)
        return None

    async def _deliver(
        self, attempt: Attempt, envelope: Envelope, send: Callable[[], Awaitable[Outcome]], seconds: float
    ) -> None:
        has_arrived = await self._has_arrived(envelope)
        if has_arrived:
            return
        if self._channel and await self._channel.rates.wait(self._adapter.rates(envelope.address)):
            self._has_waited = True
        if not await self._is_still_claimed():
            return  # The staff or another replica have taken over. The outcome of a lost claim is not recorded.
        attempt.resent = has_arrived is None
        async with asyncio.timeout(seconds):
            attempt.outcome = await send()
        attempt.late = self._claim.is_old and isinstance(attempt.outcome, Sent | Unknown)

    async def _preview(self) -> Json | None:
        """The state of the preview that this part replaces. Only a reply's first part replaces one."""
        parcel, outgoing = self._parcel, self._outgoing
        if not (self._channel and self._channel.config.previews and outgoing.receipts and not parcel.parts_sent):
            return None
        self._has_waited = True
        return await patiently(partial(self._previews.state_of, parcel.session_id, outgoing.id))

    async def _has_arrived(self, envelope: Envelope) -> bool | None:
        """Whether an earlier attempt has delivered the part. None if nobody can tell."""
        if not self._parcel.unsure or self._adapter.idempotent:
            return False
        self._has_waited = True
        async with asyncio.timeout(ATTEMPT_SECONDS):
            return await self._adapter.find(envelope)

    async def _is_still_claimed(self) -> bool:
        while self._has_waited or self._claim.is_doubtful:
            self._has_waited = False
            self._claim.renew()
            if not await patiently(partial(self._store.write, outbox.still_claimed, self._parcel)):
                return False
        return True
