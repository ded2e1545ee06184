"""What keeps a channel from working. It is stored, so that every replica tells the same."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Literal, get_args

from engine.base.redaction import redact
from engine.base.retries import wait_for_news, wait_while
from engine.base.tasks import Tasks
from engine.base.text import storable
from engine.errors import Unavailable
from engine.store import Store, channel_problems

Source = Literal["credentials", "adapter", "catch_up"]
"""Who found a problem: a check or a refused send, the adapter at its work, or a round of catching up.

Only a success of the same source ends it. The first source that has one speaks for the channel.
"""

RETRY_SECONDS = 5


class Problems:
    """Those of one channel under its present settings. Nothing is written unless one comes, changes or goes."""

    def __init__(self, store: Store, tasks: Tasks, channel: str, settings: str) -> None:
        """`settings` is a hash of them, so that a replica which still runs the old ones cannot blame the new."""
        self._store = store
        self._tasks = tasks
        self._place = channel, settings
        self._stored: dict[str, str] = {}
        self._unsaved: dict[str, str | None] = {}
        self._in_turn = asyncio.Lock()
        self._wanted: dict[Source, asyncio.Event] = defaultdict(asyncio.Event)
        self.heard: Counter[Source] = Counter()
        """How often each source has told this process of a success or a failure."""

    def of(self, source: Source) -> str | None:
        return self._unsaved.get(source, self._stored.get(source))

    @property
    def first(self) -> str | None:
        return next(filter(None, map(self.of, get_args(Source))), None)

    @property
    def is_empty(self) -> bool:
        return not (self._unsaved or self._stored)

    def note(self, source: Source, problem: str | None) -> bool:
        """Tells whether that is news."""
        self.heard[source] += 1
        problem = storable(redact(problem)) if problem else None
        if is_news := problem != self.of(source):
            self._unsaved[source] = problem
            self._tasks.start(self.refresh())
        return is_news

    async def refresh(self) -> None:
        """Store what was noted here, and learn what other replicas have. In an outage, what was noted waits."""
        async with self._in_turn:
            with suppress(Unavailable):
                saving = dict(self._unsaved)
                transact = self._store.write if saving else self._store.read
                self._stored = await transact(channel_problems.exchange, *self._place, saving)
                self._unsaved = dict(self._unsaved.items() - saving.items())

    async def forget_earlier(self) -> None:
        """Drop what was found under other settings."""
        await self._store.write(channel_problems.forget, *self._place)

    async def pause(self, source: Source, seconds: float) -> None:
        """The wait before a source's next try, which `hurry` cuts short."""
        await wait_for_news(self._wanted[source], seconds)

    def hurry(self, source: Source) -> None:
        self._wanted[source].set()

    async def retry(self, sources: Collection[Source]) -> None:
        """Have those of the sources that have a problem try again now, and wait a little to hear how it went."""
        before = {source: self.heard[source] for source in sources if self.of(source)}
        for source in before:
            self.hurry(source)
        await wait_while(lambda: any(self.heard[source] == count for source, count in before.items()), RETRY_SECONDS)
