"""PostgreSQL: the same transaction functions, each on a pooled connection."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, Self

import asyncpg
from sqlalchemy import Connection, event, func, select
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from engine.errors import StartError, Unavailable
from engine.store import P, Store, T, unavailable
from engine.store.migrate import migrate

POOL_SIZE = 16

# Advisory locks.
_CONFIGURATION = 0x5374_656C_0001
_PRESENCE = 0x5374_656C_0002

# SQLSTATEs: connection, read-only or timed-out transaction, rollback, lack of resources, shutdown.
_PASSING_FAULTS = ("08", "25006", "25P03", "40", "53", "57")


class PostgresStore(Store):
    shared = True

    def __init__(self, connect: Callable[[], Any], presence: asyncpg.Connection, alone: bool) -> None:
        self.alone = alone
        self._presence = presence
        self._writes: set[asyncio.Task[Any]] = set()
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=connect,
            pool_size=POOL_SIZE,
            max_overflow=0,
            hide_parameters=True,
        )
        event.listen(self._engine.sync_engine, "checkout", _refuse_closed)
        self._reader = self._engine.execution_options(isolation_level="REPEATABLE READ")

    @classmethod
    async def open(cls, url: str) -> Self:
        # A paused process would otherwise keep its row locks for ever.
        settings = {"idle_in_transaction_session_timeout": "5s", "application_name": "stellwerk"}
        connect = partial(asyncpg.connect, url, server_settings=settings, timeout=10)
        try:
            presence = await connect()
        except (ValueError, OverflowError):  # Its text can quote a part of the password.
            raise StartError(
                "STELLWERK_DATABASE_URL is not a valid PostgreSQL URL. Percent-encode / ? # and @ in a password."
            ) from None
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise _start_error("reached", error) from None
        # Every process shares this lock while it lives, so one that could have it whole is alone.
        alone = await presence.fetchval("SELECT pg_try_advisory_lock($1)", _PRESENCE)
        await presence.execute("SELECT pg_advisory_lock_shared($1)", _PRESENCE)
        if alone:
            await presence.execute("SELECT pg_advisory_unlock($1)", _PRESENCE)
        store = cls(connect, presence, alone)
        try:
            await store.configure(_prepare)
        except BaseException as error:
            await store.close()
            if isinstance(error, StartError | Unavailable | DBAPIError):
                raise _start_error("opened", error.__cause__ or error) from None
            raise
        return store

    def submit(self, work: Callable[[Connection], T], then: Callable[[T], None] | None = None) -> asyncio.Future[T]:
        async def commit() -> T:
            result = await _run(self._engine, work)
            if then:
                then(result)
            return result

        task = asyncio.create_task(commit())
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return asyncio.shield(task)

    async def read(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await _run(self._reader, lambda conn: work(conn, *args, **kwargs))

    async def configure(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def in_turn(conn: Connection) -> T:
            conn.execute(select(func.pg_advisory_xact_lock(_CONFIGURATION)))
            return work(conn, *args, **kwargs)

        return await self.submit(in_turn)

    async def close(self) -> None:
        await asyncio.gather(*self._writes, return_exceptions=True)
        await self._engine.dispose()
        await self._presence.close()


def _refuse_closed(connection: Any, *_: object) -> None:
    """Have the pool replace it. A `Query` fails past SQLAlchemy, which would keep the dead connection for ever."""
    if connection.driver_connection.is_closed():
        raise DisconnectionError


def _prepare(conn: Connection) -> None:
    if (encoding := conn.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise StartError(f"its encoding is {encoding}, and must be UTF8.")
    conn.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")  # Alembic loads slowly.
    migrate(conn)


def _start_error(action: str, cause: BaseException) -> StartError:
    reason = str(cause).partition("\n")[0] or "it does not answer."
    return StartError(f"The database of STELLWERK_DATABASE_URL cannot be {action}: {reason}")


async def _run(engine: AsyncEngine, work: Callable[[Connection], T]) -> T:
    try:
        async with engine.begin() as conn:
            return await conn.run_sync(work)
    except Exception as error:
        if _is_passing(error):
            raise unavailable(error) from error
        raise


def _is_passing(error: BaseException | None) -> bool:
    """Look for the driver's own error, however often it was wrapped."""
    while error is not None:
        if isinstance(error, OSError | PoolTimeout | asyncpg.InterfaceError) and not isinstance(error, ValueError):
            return True
        if isinstance(error, asyncpg.PostgresError):
            return str(error.sqlstate).startswith(_PASSING_FAULTS)
        error = error.__cause__
    return False
