"""Passes a session's events to those who watch it, and holds the text of running replies."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from engine.events import Event, Text
from engine.messages import Failure, Reply
from engine.sessions import transcript
from engine.store import Store

MOST_WAITING_EVENTS = 256
"""A reader that falls further behind is served from the database, so that it costs bounded memory."""

_PAGE = 200


@dataclass(slots=True)
class _Running:
    reply_id: str
    pieces: list[str]


def ended_reply(event: Event) -> str | None:
    """The id of the reply that this event ends."""
    data = event.data
    return data.id if isinstance(data, Reply) else data.reply_id if isinstance(data, Failure) else None


class Live:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.feeds: dict[str, set[Feed]] = {}
        self._running: dict[str, _Running] = {}

    def publish(self, session_id: str, events: list[Event]) -> None:
        for feed in self.feeds.get(session_id, ()):
            feed.push(events)

    def begin_reply(self, session_id: str, reply_id: str) -> None:
        self._running[session_id] = _Running(reply_id, [])

    def end_reply(self, session_id: str, reply_id: str) -> None:
        if (running := self._running.get(session_id)) and running.reply_id == reply_id:
            del self._running[session_id]

    def write(self, session_id: str, reply_id: str, text: str, *, reset: bool = False) -> None:
        """Add to a running reply, or replace all of it. A turn that has lost its lock is not heard."""
        running = self._running.get(session_id)
        if running and running.reply_id == reply_id:
            if reset:
                running.pieces.clear()
            running.pieces.append(text)
            self.publish(session_id, [Event("reset" if reset else "delta", Text(reply_id, text))])

    def text_so_far(self, session_id: str) -> Text | None:
        running = self._running.get(session_id)
        return Text(running.reply_id, "".join(running.pieces)) if running else None

    async def beat(self) -> None:
        """Wake every reader with no events, so that idle connections can be kept alive."""
        for session_id in self.feeds:
            self.publish(session_id, [])

    def close(self) -> None:
        for feed in [feed for feeds in self.feeds.values() for feed in feeds]:
            feed.close()


class Feed:
    """One reader's view of a session: every committed event once and in order, and live ones between."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self.session_id = ""
        self._last = 0
        self._behind = False
        self._closed = False
        self._ended: str | None = None
        self._events: list[Event] = []
        self._wake = asyncio.Event()

    def attach(self, session_id: str, after: int, *, behind: bool) -> None:
        """Watch from the event after `after`. Unless `behind`, none of those was published yet."""
        if not self._closed:
            self.session_id, self._last, self._behind = session_id, after, behind
            self._live.feeds.setdefault(session_id, set()).add(self)

    def push(self, events: list[Event]) -> None:
        self._events += events
        if len(self._events) > MOST_WAITING_EVENTS:
            self._events, self._behind = [], True
        self._wake.set()

    def catch_up_text(self) -> None:
        """Replace the waiting pieces of a running reply by the whole of it."""
        self._events = [event for event in self._events if event.id]
        text = self._live.text_so_far(self.session_id)
        if text and text.reply_id != self._ended:  # The database may have told of its end first.
            self.push([Event("reset", text)])

    async def batches(self) -> AsyncIterator[list[Event]]:
        """Ends when the feed is closed. An empty batch is a heartbeat."""
        while not self._closed or self._events:
            if self._behind:
                self._behind = False
                read = self._live.store.read
                while missed := await read(transcript.events_after, self.session_id, self._last, _PAGE):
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
                yield self._in_order(events)

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        feeds = self._live.feeds.get(self.session_id, set())
        feeds.discard(self)
        if not feeds:
            self._live.feeds.pop(self.session_id, None)

    def _in_order(self, events: list[Event]) -> list[Event]:
        fresh = []
        for event in events:
            if event.id is None:
                fresh.append(event)
            elif event.id == self._last + 1:
                fresh.append(event)
                self._last = event.id
                self._ended = ended_reply(event) or self._ended
            elif event.id > self._last:
                self._behind = True
                break
        return fresh
