"""PostgreSQL: the same transaction functions, each on a pooled connection."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any, Concatenate, Self

import asyncpg
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.pool import NullPool
from sqlalchemy.util import await_, greenlet_spawn  # noqa: TID251  # SQLAlchemy is capped.

from engine.errors import StartError, Unavailable
from engine.store.interface import Outage, P, Store, T, outage, unavailable, upsert
from engine.store.migrate import migrate
from engine.store.presence import ANSWER_SECONDS, Presence
from engine.store.tables import whole_schema
from engine.store.tables.replicas import configuration

POOL_SIZE = 16
OLDEST_VERSION = 14
LOCK_SECONDS = 2
"""A transaction's longest wait for a lock."""
FULL_SECONDS = 5
"""For so long after a write has found the server's disk full, it counts as full."""

_CONFIGURATION = 0x5374_656C_0001
"""The advisory lock that makes changes of configuration run one at a time."""

# SQLSTATEs: connection, a standby, timed-out transaction, shutdown. Then rollback and lack of resources.
_OUTAGES = ("08", "25006", "25P03", "53300", "57")
_PASSING_FAULTS = ("40", "53")


class PostgresStore(Store):
    shared = True

    def __init__(self, connect: Callable[[], Awaitable[asyncpg.Connection]]) -> None:
        super().__init__()
        self._presence = Presence(connect, self._cut_connections)
        self._writes: set[asyncio.Task[Any]] = set()
        # Transactions are begun and connections kept here: SQLAlchemy's own would cost more than a turn's statements.
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=connect,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        ).sync_engine
        self._places = asyncio.Semaphore(POOL_SIZE)
        self._idle: list[Connection] = []
        self._drivers: dict[Connection, asyncpg.Connection] = {}
        self._closed = False
        self._mark: object = None
        self._next_check: asyncio.Task[None] | None = None
        self._checking = asyncio.Lock()
        self._probe: asyncio.Task[Any] | None = None
        self._last_outage: dict[str, float] = {"locked": float("-inf"), "disk_full": float("-inf")}

    @classmethod
    async def open(cls, url: str) -> Self:
        # A paused process would otherwise keep its row locks for ever.
        settings = {"idle_in_transaction_session_timeout": "5s", "application_name": "stellwerk"}
        settings["lock_timeout"] = f"{LOCK_SECONDS}s"
        connect = partial(asyncpg.connect, url, server_settings=settings, timeout=ANSWER_SECONDS)
        probe = await reach(url)
        version = probe.get_server_version().major
        await probe.close()
        store = cls(connect)
        try:
            if version < OLDEST_VERSION:
                raise StartError(f"it runs on PostgreSQL {version}, and needs {OLDEST_VERSION} or later.")
            await store.write(_prepare)
            store.alone = await store._presence.enter()
        except BaseException as error:
            await store.close()
            if isinstance(error, StartError | Unavailable | DBAPIError):
                raise _start_error("opened", error.__cause__ or error) from None
            raise
        return store

    def submit(self, work: Callable[[Connection], T], then: Callable[[T], None] | None = None) -> asyncio.Future[T]:
        async def commit() -> T:
            result = await self._run("BEGIN", work)
            if then:
                then(result)
            return result

        return asyncio.shield(self._keep(asyncio.create_task(commit())))

    async def read(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run("BEGIN ISOLATION LEVEL REPEATABLE READ", lambda conn: work(conn, *args, **kwargs))

    async def configure(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.submit(
            lambda conn: _change_configuration(conn, lambda: work(conn, *args, **kwargs)), self._forget_lookups
        )

    async def notice_changes(self) -> None:
        """Reads the configuration's mark. Concurrent callers share a read."""
        self._next_check = self._next_check or self._keep(asyncio.create_task(self._check_mark()))
        await asyncio.shield(self._next_check)

    async def lookup(self, work: Callable[..., T], /, *args: Hashable) -> T:
        await self.notice_changes()
        return await super().lookup(work, *args)

    async def check(self) -> None:
        """Asks for the lock that any write needs. All who wait share one probe, outside the pool, which may be busy."""
        if not self._probe or self._probe.done():
            tables = ", ".join(f'"{name}"' for name in whole_schema().tables)
            probe = f"DO $$ BEGIN LOCK {tables} IN ROW EXCLUSIVE MODE; END $$"
            self._probe = self._keep(asyncio.create_task(self._presence.ask(probe)))
        await asyncio.shield(self._probe)
        if time.monotonic() - self._last_outage["disk_full"] < FULL_SECONDS:
            raise outage(None, "disk_full")

    async def exclusively(self, name: str, work: Callable[[], Awaitable[None]], waiting: Callable[[], None]) -> None:
        await self._presence.exclusively(name, work, waiting)

    async def leave(self) -> bool:
        with suppress(Unavailable):
            return await self._presence.leave()
        return False

    async def close(self) -> None:
        await asyncio.gather(*self._writes, return_exceptions=True)
        self._closed = True
        await self._presence.close()
        while self._idle:
            await greenlet_spawn(self._discard, self._idle.pop())

    def _keep(self, task: asyncio.Task[T]) -> asyncio.Task[T]:
        self._writes.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._writes.discard(task)
        if not task.cancelled():
            task.exception()  # Marks the error as seen, since the caller may no longer be waiting.

    async def _check_mark(self) -> None:
        async with self._checking:
            self._next_check = None
            mark = await self._presence.ask("SELECT mark FROM configuration")
            if mark != self._mark:
                self._mark = mark
                self._forget_lookups()

    async def _run(self, begin: str, work: Callable[[Connection], T]) -> T:
        if self._closed:
            raise unavailable(RuntimeError("The store is closed."))
        began = time.monotonic()
        async with self._places:
            self._presence.require_answering()
            if self._last_outage["locked"] > began + LOCK_SECONDS / 2:  # Those ahead in the queue met a lock.
                raise outage(None, "locked")
            try:
                return await greenlet_spawn(self._transaction, begin, work)
            except Exception as error:
                refusal = error if isinstance(error, Unavailable) else _passing(error)
                if isinstance(refusal, Outage):
                    self._last_outage[refusal.details["reason"]] = time.monotonic()
                if refusal and refusal is not error:
                    raise refusal from error
                raise

    def _transaction(self, begin: str, work: Callable[[Connection], T]) -> T:
        conn = self._connection()
        driver = self._drivers[conn]
        try:
            await_(driver.execute(begin))
            result = work(conn)
        except BaseException as error:
            if isinstance(error, Exception) and driver.is_closed():  # Cut off in mid-call, it may raise anything.
                self._discard(conn)
                raise outage(error) from error
            if isinstance(error, Exception) and not isinstance(_passing(error), Outage):
                with suppress(Outage):
                    self._end(conn, "ROLLBACK")
            else:
                self._discard(conn)
            raise
        self._end(conn, "COMMIT")
        return result

    def _end(self, conn: Connection, statement: str) -> None:
        try:
            await_(self._drivers[conn].execute(statement))
        except BaseException as error:
            self._discard(conn)
            if isinstance(passing := _passing(error), Outage):
                raise outage(error, passing.details["reason"], may_have_committed=True) from error
            raise
        if self._closed:
            self._discard(conn)
        else:
            self._idle.append(conn)

    def _connection(self) -> Connection:
        while self._idle:
            if not self._drivers[conn := self._idle.pop()].is_closed():
                return conn
            self._discard(conn)
        try:
            conn = self._engine.connect()
        except Exception as error:  # Whatever the server's reason, it may take connections again.
            raise outage(error) from error
        self._drivers[conn] = conn.connection.driver_connection
        return conn

    def _discard(self, conn: Connection) -> None:
        self._drivers.pop(conn).terminate()
        conn.invalidate()
        conn.close()

    def _cut_connections(self) -> None:
        """The server has fallen silent, as after a failover. A statement would wait until TCP gives up."""
        for driver in self._drivers.values():
            driver.terminate()


async def reach(url: str) -> asyncpg.Connection:
    """A connection of its own, or a `StartError` that says why there is none."""
    try:
        return await asyncpg.connect(url, timeout=10)
    except (ValueError, OverflowError):  # Its text can quote a part of the password.
        raise StartError(
            "STELLWERK_DATABASE_URL is not a valid PostgreSQL URL. Percent-encode / ? # and @ in a password."
        ) from None
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise _start_error("reached", error) from None


def _prepare(conn: Connection) -> None:
    if (encoding := conn.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise StartError(f"its encoding is {encoding}, and must be UTF8.")
    conn.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")  # Alembic loads slowly.
    conn.exec_driver_sql("SET LOCAL lock_timeout = 0")  # Another replica may be migrating.
    _change_configuration(conn, lambda: migrate(conn))


def _change_configuration(conn: Connection, change: Callable[[], T]) -> T:
    """Run a change of configuration under its lock, and set the new mark by which other replicas notice it."""
    conn.execute(select(func.pg_advisory_xact_lock(_CONFIGURATION)))
    result, mark = change(), {"mark": secrets.token_hex(8)}
    marking = upsert(conn, configuration).values(id=1, **mark)
    conn.execute(marking.on_conflict_do_update(index_elements=["id"], set_=mark))
    return result


def _start_error(action: str, cause: BaseException) -> StartError:
    reason = str(cause).partition("\n")[0] or "it does not answer."
    return StartError(f"The database of STELLWERK_DATABASE_URL cannot be {action}: {reason}")


def _passing(error: BaseException) -> Unavailable | None:
    """Look for the driver's own error, however often it was wrapped."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, asyncpg.InvalidCachedStatementError):  # A later release has migrated the schema.
            return unavailable(error)
        if isinstance(cause, asyncpg.LockNotAvailableError):
            return outage(error, "locked")
        if isinstance(cause, asyncpg.DiskFullError):
            return outage(error, "disk_full")
        if isinstance(cause, asyncpg.PostgresError):
            if str(cause.sqlstate).startswith(_OUTAGES):
                return outage(error)
            return unavailable(error) if str(cause.sqlstate).startswith(_PASSING_FAULTS) else None
        if isinstance(cause, OSError | asyncpg.InterfaceError | asyncpg.InternalClientError):
            return None if isinstance(cause, ValueError) else outage(error)
        cause = cause.__cause__
    return None
