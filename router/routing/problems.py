"""What keeps a channel from working. It is stored, so that every replica tells the same."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Literal, get_args

from sqlalchemy import Connection, delete, select

from engine.base.redaction import redact
from engine.base.retries import wait_for_news, wait_while
from engine.base.tasks import Tasks
from engine.base.text import storable
from engine.errors import Unavailable
from engine.store import Store, upsert
from engine.store.tables.channels import channel_problems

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
        self._place = {"channel": channel, "settings": settings}
        self._stored: dict[Source, str | None] = {}
        self._unsaved: dict[Source, str | None] = {}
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
                self._stored = await (self._store.write if saving else self._store.read)(self._exchange, saving)
                self._unsaved = dict(self._unsaved.items() - saving.items())

    async def forget_earlier(self) -> None:
        """Drop what was found under other settings."""
        columns = channel_problems.c
        others = columns.channel == self._place["channel"], columns.settings != self._place["settings"]
        await self._store.write(lambda conn: conn.execute(delete(channel_problems).where(*others)))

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

    def _exchange(self, conn: Connection, saving: dict[Source, str | None]) -> dict[Source, str | None]:
        for source, problem in sorted(saving.items()):
            if problem:
                new = upsert(conn, channel_problems).values(**self._place, source=source, problem=problem)
                key = channel_problems.primary_key
                conn.execute(new.on_conflict_do_update(index_elements=key, set_={"problem": problem}))
            else:
                conn.execute(delete(channel_problems).filter_by(**self._place, source=source))
        found = select(*channel_problems.c["source", "problem"]).filter_by(**self._place)
        return {row.source: row.problem for row in conn.execute(found)}


def troubled(conn: Connection) -> set[str]:
    """The names of the channels that have a problem."""
    return set(conn.scalars(select(channel_problems.c.channel)))


def forget(conn: Connection, channel: str) -> None:
    conn.execute(delete(channel_problems).filter_by(channel=channel))
