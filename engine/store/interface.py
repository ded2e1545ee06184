"""Runs transactions, each a plain function of a connection, on SQLite or PostgreSQL."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar, cast

from sqlalchemy import Connection, Table, Text, bindparam, func, select
from sqlalchemy.dialects.sqlite import Insert

from engine.errors import Unavailable
from engine.store.query import Query

P = ParamSpec("P")
T = TypeVar("T")

MOST_LOOKUPS = 10_000

Reason = Literal["unreachable", "locked", "disk_full"]

_CODE = "store_unavailable"
_OUTAGES: dict[Reason, str] = {
    "unreachable": "The database does not answer. Try again shortly.",
    "locked": "The database is locked by another transaction. Try again shortly.",
    "disk_full": "The database's disk is full. Nothing new can be stored until there is room again.",
}
_ONE_AT_A_TIME = Query(select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name", type_=Text), 0))))


class Outage(Unavailable):
    """The database cannot be reached, is locked or has no room. Work waits for as long as that lasts."""

    may_have_committed = False
    """The connection ended during the commit."""


class Space(NamedTuple):
    """The free and total bytes of the database's disk."""

    free: int
    total: int


class Store(ABC):
    shared: bool
    """Whether other processes may use this database."""

    alone: bool
    """Whether it is certain that no other process used it when this one started."""

    def __init__(self) -> None:
        self._lookups: dict[Hashable, Any] = {}
        self.changes = 0
        """Grows when the configuration is known to have changed. `notice_changes` learns of another process's."""

    @abstractmethod
    def submit(self, work: Callable[[Connection], T], then: Callable[[T], None] | None = None) -> "asyncio.Future[T]":
        """Commit `work`, then call `then` on the event loop. Both happen even if nobody waits any more."""

    @abstractmethod
    async def read(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` on one consistent view of the database."""

    async def write(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.submit(lambda conn: work(conn, *args, **kwargs))

    @abstractmethod
    async def configure(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Write a change of configuration. Such changes run one at a time, and `lookup` sees them at once."""

    async def notice_changes(self) -> None:  # noqa: B027
        """Find out whether another process has changed the configuration."""

    async def lookup(self, work: Callable[..., T], /, *args: Hashable) -> T:
        """Read something that only `configure` changes. The result may be shared: do not change it."""
        lookups = self._lookups  # A change replaces this dict, so a result read before the change is not kept.
        key = (work, args)
        if key not in lookups:
            if len(lookups) >= MOST_LOOKUPS:
                self._forget_lookups()
            lookups[key] = await self.read(work, *args)
        result: T = lookups[key]
        return result

    async def exclusively(self, name: str, work: Callable[[], Awaitable[None]], waiting: Callable[[], None]) -> None:
        """Run `work` in one process at a time, and call `waiting` now and then while another runs it.

        If this process loses its right to it, `work` is cancelled, and called again when the right comes back.
        """
        await work()

    @abstractmethod
    async def check(self) -> None:
        """Raise the `Outage` that a write would meet now. It waits for no other transaction of ours."""

    def space(self) -> Space | None:
        """The space on the database's disk, or None if that disk belongs to another server."""
        return None

    async def keep_reserve(self) -> None:  # noqa: B027
        """From now on, hold back room on the disk for the writes that `engine.store.reserve` lets use it."""

    async def scrub(self) -> None:  # noqa: B027
        """Leave nothing that was deleted in the database's files, where that is ours to do."""

    async def leave(self) -> bool:
        """Say that this process is shutting down. Tells whether it is the last."""
        return True

    @abstractmethod
    async def close(self) -> None: ...

    def _forget_lookups(self, _: object = None) -> None:
        self._lookups = {}
        self.changes += 1


def upsert(conn: Connection, table: Table) -> Insert:
    """An INSERT that takes an ON CONFLICT clause. Both dialects give it the same methods."""
    if conn.dialect.name == "sqlite":
        return Insert(table)
    from sqlalchemy.dialects import postgresql

    return cast(Insert, postgresql.insert(table))


def one_at_a_time(conn: Connection, name: str) -> None:
    """Wait for other transactions that have given this name. SQLite runs all of them one at a time."""
    if conn.dialect.name != "sqlite":
        _ONE_AT_A_TIME(conn, {"name": name})


def unavailable(cause: BaseException) -> Unavailable:
    error = Unavailable(_CODE, "The database cannot be used at the moment. Try again shortly.")
    error.__cause__ = cause
    return error


def outage(cause: BaseException | None, reason: Reason = "unreachable", *, may_have_committed: bool = False) -> Outage:
    error = Outage(_CODE, _OUTAGES[reason], reason=reason)
    error.__cause__, error.may_have_committed = cause, may_have_committed
    return error
