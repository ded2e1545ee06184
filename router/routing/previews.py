"""Shows running replies on their platforms. A preview may always be dropped: the reply comes through the outbox."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

from channels.contract import Frame, Json
from engine.base.retries import wait_until_set
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import NotFound, Unavailable
from engine.live import Live
from engine.sessions import Change, Work, outbox, previews, transcript
from engine.store import Store
from router.routing.channels import Channels
from router.routing.running_channel import RunningChannel

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
REFRESH_SECONDS = 4
FRAME_SECONDS = 10
FOR_GOOD = 86_400.0
"""A pause that no turn outlasts."""


class _Preview:
    def __init__(self, work: Work) -> None:
        assert work.session.address
        self.session_id = work.session.id
        self.frame = Frame(work.session.address, work.reply_id, "", None, work.resumed)
        self.replaced = False
        self.over = asyncio.Event()
        self.still = asyncio.Event()
        """No frame is in flight, and none will follow."""

    async def pause(self, seconds: float) -> None:
        await wait_until_set(self.over, seconds)


class Previews(Service):
    def __init__(self, store: Store, live: Live, channels: Channels) -> None:
        self._store = store
        self._live = live
        self._channels = channels
        self._tasks = Tasks()
        self._by_reply: dict[str, _Preview] = {}
        self._latest: dict[str, asyncio.Task[None]] = {}

    async def close(self) -> None:
        await self._tasks.cancel()

    async def state_of(self, session_id: str, reply_id: str) -> Json | None:
        """End the reply's preview, wait for its last frame, and give its state for the outbox."""
        if preview := self._by_reply.get(reply_id):
            preview.over.set()
            await preview.still.wait()
            return preview.frame.state
        return await self._store.read(previews.recall, session_id, reply_id)

    def follow(self, change: Change) -> None:
        """End the preview of a turn that has ended, and begin that of a new one."""
        if change.ended and (preview := self._by_reply.get(change.ended)):
            silent = any(event.name == "reply" and not event.data.text for event in change.events)
            preview.replaced = change.outgoing and not (silent or change.session.with_staff)
            preview.over.set()
        work, session = change.begun, change.session
        if not work or work.kind != "reply" or not session.address or work.reply_id in self._by_reply:
            return
        if self._channels.may_preview(session.channel):
            self._by_reply[work.reply_id] = _Preview(work)
            self._latest[session.id] = self._tasks.start(self._run(work, self._latest.get(session.id)))

    async def _run(self, work: Work, previous: asyncio.Task[None] | None) -> None:
        preview, store = self._by_reply[work.reply_id], self._store
        try:
            if previous:
                await asyncio.wait([previous])
            channel = await self._channels.current(work.session.channel)
            if work.resumed:
                state = await store.read(previews.recall, preview.session_id, work.reply_id)
                preview.frame = replace(preview.frame, state=state)
            while not preview.over.is_set() and await store.read(outbox.has_unsent, preview.session_id):
                await preview.pause(LOOK_SECONDS)  # A preview must not overtake earlier messages.
            if channel and channel.config.previews and (work.resumed or not preview.over.is_set()):
                await self._show(channel, preview)
        except Unavailable:
            log.info("The preview of %s is given up, since the database cannot be used", work.reply_id)
        finally:
            preview.still.set()
            del self._by_reply[work.reply_id]
            if self._latest[preview.session_id] is asyncio.current_task():
                del self._latest[preview.session_id]

    async def _show(self, channel: RunningChannel, preview: _Preview) -> None:
        shown_at = float("-inf")
        while not preview.over.is_set():
            running = self._live.text_so_far(preview.session_id, own=True)
            if not running or running.reply_id != preview.frame.reply_id:
                if not await self._is_taken_over(preview) and not preview.over.is_set():
                    return  # The turn goes on in another process.
                break
            due = running.text != preview.frame.text or time.monotonic() - shown_at >= REFRESH_SECONDS
            if due and (not running.text or await channel.rates.spare(channel.adapter.rates(preview.frame.address))):
                shown_at = time.monotonic()
                await preview.pause(await self._frame(channel, preview, running.text))
            else:
                await preview.pause(LOOK_SECONDS)
        preview.still.set()
        try:
            async with asyncio.timeout(FRAME_SECONDS):
                await channel.adapter.end_preview(preview.frame, replaced=preview.replaced)
        except Exception as error:
            log.info("The preview of %s could not be ended: %r", preview.frame.reply_id, error)

    async def _is_taken_over(self, preview: _Preview) -> bool:
        """Whether the staff have taken the session over, which another replica may have handled."""
        with suppress(NotFound):
            return (await self._store.read(transcript.session, preview.session_id)).with_staff
        return True

    async def _frame(self, channel: RunningChannel, preview: _Preview, text: str) -> float:
        """Show the text, and give the pause until the next frame."""
        frame = replace(preview.frame, text=text)
        try:
            async with asyncio.timeout(FRAME_SECONDS):
                shown = await channel.adapter.preview(frame)
        except Exception as error:
            log.info("The preview of %s is given up: %r", frame.reply_id, error)
            return FOR_GOOD
        preview.frame = replace(frame, state=shown.state)
        if shown.state != frame.state:
            await self._store.write(previews.keep, preview.session_id, frame.reply_id, shown.state)
        return shown.pause
