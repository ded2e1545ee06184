"""One reader's view of a session: every committed event once and in order, and live ones between."""

import asyncio
from collections.abc import AsyncIterator
from typing import Protocol

from engine.base.retries import RETRY_SECONDS, insist
from engine.errors import Unavailable
from engine.live.broadcasts import Asked, Broadcast
from engine.messages import Event, Text, ended_reply
from engine.sessions import transcript
from engine.store import Store

MOST_WAITING_EVENTS = 256
"""A reader that falls further behind is served from the database, so that it costs bounded memory."""

_PAGE = 200


class Hub(Protocol):
    """What a feed needs of `Live`, which pushes events to it."""

    store: Store

    def attach(self, feed: "Feed") -> None: ...
    def detach(self, feed: "Feed") -> None: ...
    def text_so_far(self, session_id: str) -> Text | None: ...
    def tell(self, broadcast: Broadcast) -> None: ...


class Feed:
    def __init__(self, live: Hub) -> None:
        self._live = live
        self.session_id = ""
        self.has_caller = False
        """The feed's reader waits for a reply, and should get it even while the server shuts down."""
        self._last = 0
        self._expected = 0
        self._behind = False
        self._closed = False
        self._ended: str | None = None
        self._events: list[Event] = []
        self._wake = asyncio.Event()

    def attach(self, session_id: str, after: int, *, behind: bool) -> None:
        """Watch from the event after `after`. Unless `behind`, none of those was published yet."""
        if not self._closed:
            self.session_id, self._last, self._behind = session_id, after, behind
            self._live.attach(self)

    @property
    def last_event(self) -> int:
        """The id of the latest committed event that the reader has been given."""
        return self._last

    def push(self, events: list[Event]) -> None:
        self._events += events
        if len(self._events) > MOST_WAITING_EVENTS:
            self._events, self._behind = [], True
        self._wake.set()

    def expect(self, event_id: int) -> None:
        """The session has come so far. What was not published by now is read from the database."""
        if event_id > self._last:
            self._expected = event_id
            self._wake.set()

    def catch_up_text(self) -> None:
        """Replace the waiting pieces of a running reply by the whole of it."""
        self._events = [event for event in self._events if event.id]
        if text := self._live.text_so_far(self.session_id):
            self.push([Event("reset", text)])
        else:
            self._live.tell(Asked(self.session_id))

    async def batches(self) -> AsyncIterator[list[Event]]:
        """Ends when the feed is closed. An empty batch is a heartbeat."""
        while not self._closed or self._events:
            if self._behind:
                self._behind = False
                while missed := await self._read():
                    yield self._in_order(missed)
                    if len(missed) < _PAGE:
                        break
                self.catch_up_text()
                continue
            await self._wake.wait()
            events, self._events = self._events, []
            if not self._closed:
                self._wake.clear()
            if not self._behind:
                fresh = self._in_order(events)
                self._behind |= self._expected > self._last
                self._expected = 0
                yield fresh

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        self._live.detach(self)

    async def _read(self) -> list[Event]:
        """Waits out an outage: the reader's message is stored, and its reply will come."""
        try:
            return await insist(
                lambda: self._live.store.read(transcript.events_after, self.session_id, self._last, _PAGE),
                lambda error, _: RETRY_SECONDS if isinstance(error, Unavailable) and not self._closed else None,
            )
        except Unavailable:  # The feed was closed meanwhile.
            return []

    def _in_order(self, events: list[Event]) -> list[Event]:
        fresh = []
        for event in events:
            if event.id is None:
                # The database may have told of a reply's end first.
                if not (self._ended and isinstance(event.data, Text) and event.data.reply_id == self._ended):
                    fresh.append(event)
            elif event.id == self._last + 1:
                fresh.append(event)
                self._last = event.id
                self._ended = ended_reply(event) or self._ended
            elif event.id > self._last:
                self._behind = True
                break
        return fresh
