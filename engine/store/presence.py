"""A process's standing connection to PostgreSQL. Its advisory locks end when the process dies or hangs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import asyncpg

from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.store.interface import outage

SILENT_SECONDS = 10
"""The server ends a connection that has said nothing for so long, and with it its locks."""

ANSWER_SECONDS = 3
ROUND_SECONDS = 1
LOCK_MS = 500
"""The longest wait for a lock. Queries run one at a time, so a long wait would look like a dead server."""

PRESENCE = 0x5374_656C_0002
_FAULTS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)

# A process that has just lost its connection to a restart needs a moment to show itself again.
_ALONE = f"""
    SELECT CASE WHEN pg_try_advisory_lock({PRESENCE}) THEN pg_advisory_unlock({PRESENCE}) ELSE false END,
           now() - pg_postmaster_start_time() > interval '{SILENT_SECONDS} seconds'
"""


class Presence:
    """Every running process holds one advisory lock in shared mode. One that can take it exclusively is alone."""

    def __init__(self, connect: Callable[[], Awaitable[asyncpg.Connection]], on_silence: Callable[[], None]) -> None:
        self._connect = connect
        self._on_silence = on_silence
        self._conn: asyncpg.Connection | None = None
        self._lost = asyncio.Event()
        self._turn = asyncio.Lock()
        self._tasks = Tasks()
        self._leaving = False
        self._silent = False

    def require_answering(self) -> None:
        """Once the server has fallen silent, only the ping waits for it. All others are refused at once."""
        if self._silent:
            raise outage(TimeoutError("PostgreSQL does not answer."))

    async def enter(self) -> bool:
        """Tells whether this process is certainly alone."""
        answer = await self.ask(_ALONE)
        self._tasks.every(ROUND_SECONDS, self._ping)
        return all(answer)

    async def leave(self) -> bool:
        """Tells whether no other process stays. Of several that leave at once, the last is told so."""
        if not self._leaving:
            await self.ask(f"SELECT pg_advisory_unlock_shared({PRESENCE})")
            self._leaving = True
        return bool((await self.ask(_ALONE))[0])

    async def close(self) -> None:
        await self._tasks.cancel()
        self._drop()

    async def ask(self, query: str, *values: Any) -> Any:
        """Run a query and return its first row, reconnecting if need be."""
        self.require_answering()
        async with self._turn:
            self.require_answering()
            return await self._ask(query, *values)

    async def exclusively(self, name: str, work: Callable[[], Awaitable[None]], waiting: Callable[[], None]) -> None:
        while True:
            with suppress(Unavailable):
                if not (await self.ask("SELECT pg_try_advisory_lock(hashtextextended($1, 0))", name))[0]:
                    waiting()
                elif await self._while_held(name, work):
                    return
            await asyncio.sleep(ROUND_SECONDS)

    async def _while_held(self, name: str, work: Callable[[], Awaitable[None]]) -> bool:
        """Tells whether `work` came to its end."""
        lost = self._lost
        working, losing = asyncio.ensure_future(work()), asyncio.ensure_future(lost.wait())
        try:
            await asyncio.wait([working, losing], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                working.result()
            return working.done()
        finally:
            working.cancel()
            losing.cancel()
            await asyncio.gather(working, losing, return_exceptions=True)
            if not lost.is_set():
                with suppress(Unavailable):
                    await self.ask("SELECT pg_advisory_unlock(hashtextextended($1, 0))", name)

    async def _ask(self, query: str, *values: Any) -> Any:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                if self._conn is None or self._conn.is_closed():
                    await self._reconnect()
                assert self._conn
                self._silent = False
                return await self._conn.fetchrow(query, *values)
        except BaseException as error:
            locked = isinstance(error, asyncpg.LockNotAvailableError)
            if not locked:
                self._drop()  # Nobody knows which locks it holds now.
            if isinstance(error, TimeoutError):
                self._silent = True
                self._on_silence()
            if isinstance(error, _FAULTS):
                raise outage(error, "locked" if locked else "unreachable") from error
            raise

    async def _reconnect(self) -> None:
        self._drop()
        self._lost = lost = asyncio.Event()
        self._conn = conn = await self._connect()
        conn.add_termination_listener(lambda _: lost.set())
        await conn.execute(f"SET idle_session_timeout = '{SILENT_SECONDS}s'; SET lock_timeout = {LOCK_MS}")
        if not self._leaving:
            await conn.execute(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_lock_shared({PRESENCE})")

    async def _ping(self) -> None:
        with suppress(Unavailable):
            async with self._turn:
                await self._ask("SELECT 1")

    def _drop(self) -> None:
        self._lost.set()
        if self._conn:
            self._conn.terminate()
            self._conn = None
