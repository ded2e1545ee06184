"""Passes a session's events to those who watch it, and holds the text of running replies."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from engine import notes
from engine.errors import Unavailable
from engine.events import Event, Text
from engine.messages import Failure, Reply
from engine.notes import Asked, Happened, Note, Wrote
from engine.sessions import transcript
from engine.store import Store

MOST_WAITING_EVENTS = 256
"""A reader that falls further behind is served from the database, so that it costs bounded memory."""

_PAGE = 200
_RETRY_SECONDS = 0.5


@dataclass(slots=True)
class _Running:
    reply_id: str
    fence: int
    own: bool
    """Its turn runs here. The text of another replica's is kept only while somebody watches it."""
    writes: int = 0
    pieces: list[str] = field(default_factory=list)


def ended_reply(event: Event) -> str | None:
    """The id of the reply that this event ends."""
    data = event.data
    return data.id if isinstance(data, Reply) else data.reply_id if isinstance(data, Failure) else None


class Live:
    def __init__(self, store: Store, tell: Callable[[Note], None] | None = None) -> None:
        self.store = store
        self.feeds: dict[str, set[Feed]] = {}
        self._tell = tell
        self._running: dict[str, _Running] = {}

    def tell(self, note: Note) -> None:
        """For the other replicas, if there is a way to them."""
        if self._tell:
            self._tell(note)

    def publish(self, session_id: str, events: list[Event]) -> None:
        """To the watchers in this process."""
        for feed in self.feeds.get(session_id, ()):
            feed.push(events)

    def show(self, session_id: str, event: Event) -> None:
        """Pass an event that is not stored to the watchers on all replicas."""
        self.publish(session_id, [event])
        if self._tell:
            self._tell(Happened(session_id, notes.pack([event])))

    def begin_reply(self, session_id: str, reply_id: str, fence: int) -> None:
        self._running[session_id] = _Running(reply_id, fence, own=True)

    def end_reply(self, session_id: str, fence: int) -> None:
        """The turns up to this fence are over."""
        if (running := self._running.get(session_id)) and running.fence <= fence:
            del self._running[session_id]

    def write(self, session_id: str, reply_id: str, text: str, *, reset: bool = False) -> None:
        """Add to a running reply, or replace all of it. A turn that has lost its lock is not heard."""
        running = self._running.get(session_id)
        if running and running.own and running.reply_id == reply_id:
            self._add(session_id, running, text, reset)
            if self._tell:
                self._tell(Wrote(session_id, reply_id, running.fence, running.writes, text, reset))

    def mirror(self, note: Wrote) -> None:
        """The same, from a turn on another replica."""
        if (session_id := note.session_id) not in self.feeds:
            return
        running = self._running.get(session_id)
        if not running or running.fence < note.fence:
            running = self._running[session_id] = _Running(note.reply_id, note.fence, own=False)
        # An answer to `Asked` may repeat the last write's number. Whoever asked is still owed that `reset`.
        if running.fence == note.fence and running.writes < note.number + note.whole:
            if note.whole or note.number == running.writes + 1:
                self._add(session_id, running, note.text, note.whole)
                running.writes = note.number
            else:
                self.tell(Asked(session_id))

    def retell(self, session_id: str) -> None:
        if (running := self._running.get(session_id)) and running.own and running.writes:
            text = "".join(running.pieces)
            self.tell(Wrote(session_id, running.reply_id, running.fence, running.writes, text, whole=True))

    def text_so_far(self, session_id: str, *, own: bool = False) -> Text | None:
        running = self._running.get(session_id)
        return Text(running.reply_id, "".join(running.pieces)) if running and (running.own or not own) else None

    def has_callers(self) -> bool:
        return any(feed.has_caller for feeds in self.feeds.values() for feed in feeds)

    def detach(self, feed: "Feed") -> None:
        feeds = self.feeds.get(feed.session_id, set())
        feeds.discard(feed)
        if not feeds:
            self.feeds.pop(feed.session_id, None)
            if (running := self._running.get(feed.session_id)) and not running.own:
                del self._running[feed.session_id]

    async def beat(self) -> None:
        """Wake every reader with no events, so that idle connections can be kept alive."""
        for session_id in self.feeds:
            self.publish(session_id, [])

    def close(self) -> None:
        for feed in [feed for feeds in self.feeds.values() for feed in feeds]:
            feed.close()

    def _add(self, session_id: str, running: _Running, text: str, reset: bool) -> None:
        if reset:
            running.pieces.clear()
        running.pieces.append(text)
        running.writes += 1
        self.publish(session_id, [Event("reset" if reset else "delta", Text(running.reply_id, text))])


class Feed:
    """One reader's view of a session: every committed event once and in order, and live ones between."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self.session_id = ""
        self.has_caller = False
        """Its reader waits for a reply, and should get it even while the server shuts down."""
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
            self._live.feeds.setdefault(session_id, set()).add(self)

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
        while True:
            try:
                return await self._live.store.read(transcript.events_after, self.session_id, self._last, _PAGE)
            except Unavailable:
                if self._closed:
                    return []
                await asyncio.sleep(_RETRY_SECONDS)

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
