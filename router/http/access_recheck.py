"""Checks again that the caller of a long request or stream still has access."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.types import Message, Receive

from engine.errors import Problem, Unavailable
from engine.live import Feed
from engine.store import Store

RECHECK_SECONDS = 10
"""How often the access of an idle stream is checked."""
LIVE_TEXT_SECONDS = 1
"""How long live text goes by the last answer while nothing is changed. So an expiry is exact to this time."""
_REST_SECONDS = 2
"""The pause in checks after a database outage, so that live text does not wait for it piece by piece."""


class AccessRecheck:
    def __init__(self, admit: Callable[[], Awaitable[object]]) -> None:
        self._admit = admit
        self._resting_until = self._confirmed_at = 0.0
        self._confirmed: tuple[int, int] | None = None

    async def confirm(self) -> None:
        """Raises what a new request would get. An outage of the database ends no stream."""
        await self._unless_down(self._admit)

    async def confirm_chunk(self, feed: Feed, store: Store) -> None:
        """Asks before each committed event, but before live text only after a change of configuration or a moment."""
        if store.shared:
            await self._unless_down(store.notice_changes)
        state, now = (feed.last_event, store.changes), time.monotonic()
        if state != self._confirmed or now >= self._confirmed_at + LIVE_TEXT_SECONDS:
            await self.confirm()
            self._confirmed, self._confirmed_at = state, now

    async def receive(self, receive: Receive) -> Message:
        """ASGI's `receive`, which reports a disconnect once the reader has lost access."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS):
                    return await receive()
            try:
                await self.confirm()
            except Problem:
                return {"type": "http.disconnect"}

    async def _unless_down(self, ask: Callable[[], Awaitable[object]]) -> None:
        if time.monotonic() >= self._resting_until:
            try:
                await ask()
            except Unavailable:
                self._resting_until = time.monotonic() + _REST_SECONDS
