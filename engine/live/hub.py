"""Passes a session's events to those who watch it, and holds the text of running replies."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.live import broadcasts
from engine.live.broadcasts import Asked, Broadcast, Happened, Wrote
from engine.live.feed import Feed
from engine.messages import Event, Text
from engine.store import Store

HEARTBEAT_SECONDS = 15


@dataclass(slots=True)
class _Running:
    reply_id: str
    fence: int
    own: bool
    """Whether its turn runs in this process. The text of another replica's is kept only while somebody watches it."""
    writes: int = 0
    pieces: list[str] = field(default_factory=list)


class Live(Service):
    def __init__(self, store: Store, tell: Callable[[Broadcast], None] | None = None) -> None:
        self.store = store
        self.feeds: dict[str, set[Feed]] = {}
        self._tell = tell
        self._running: dict[str, _Running] = {}

    async def start(self, tasks: Tasks) -> None:
        tasks.every(HEARTBEAT_SECONDS, self.beat)

    def tell(self, broadcast: Broadcast) -> None:
        """Send a broadcast to the other replicas, if there is a way to them."""
        if self._tell:
            self._tell(broadcast)

    def publish(self, session_id: str, events: list[Event]) -> None:
        """Pass events to the watchers in this process."""
        for feed in self.feeds.get(session_id, ()):
            feed.push(events)

    def show(self, session_id: str, event: Event) -> None:
        """Pass an event that is not stored to the watchers on all replicas."""
        self.publish(session_id, [event])
        if self._tell:
            self._tell(Happened(session_id, broadcasts.pack([event])))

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

    def mirror(self, broadcast: Wrote) -> None:
        """Add to a running reply, or replace it, as a turn on another replica has done."""
        if (session_id := broadcast.session_id) not in self.feeds:
            return
        running = self._running.get(session_id)
        if not running or running.fence < broadcast.fence:
            running = self._running[session_id] = _Running(broadcast.reply_id, broadcast.fence, own=False)
        # An answer to `Asked` may repeat the last write's number. Whoever asked is still owed that `reset`.
        if running.fence == broadcast.fence and running.writes < broadcast.number + broadcast.whole:
            if broadcast.whole or broadcast.number == running.writes + 1:
                self._add(session_id, running, broadcast.text, broadcast.whole)
                running.writes = broadcast.number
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

    def attach(self, feed: Feed) -> None:
        self.feeds.setdefault(feed.session_id, set()).add(feed)

    def detach(self, feed: Feed) -> None:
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

    def close_feeds(self) -> None:
        for feed in [feed for feeds in self.feeds.values() for feed in feeds]:
            feed.close()

    def _add(self, session_id: str, running: _Running, text: str, reset: bool) -> None:
        if reset:
            running.pieces.clear()
        running.pieces.append(text)
        running.writes += 1
        self.publish(session_id, [Event("reset" if reset else "delta", Text(running.reply_id, text))])
