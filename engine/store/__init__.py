"""Runs transactions, each a plain function of a connection, on SQLite or PostgreSQL."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

from sqlalchemy import Connection, Table
from sqlalchemy.dialects.sqlite import Insert

from engine.errors import StartError, Unavailable

P = ParamSpec("P")
T = TypeVar("T")


class Store(ABC):
    shared: bool
    """Whether other processes may use this database."""

    alone: bool
    """Whether no other process used it when this one started."""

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

    async def lookup(self, work: Callable[..., T], /, *args: Hashable) -> T:
        """Read something that only `configure` changes. The result may be shared: do not change it."""
        return await self.read(work, *args)

    @abstractmethod
    async def close(self) -> None: ...


async def open_store(data_dir: Path, url: str | None = None) -> Store:
    """Open the database and bring its schema up to date."""
    scheme, _, rest = (url or "").partition("://")
    if scheme.partition("+")[0] in ("postgres", "postgresql"):
        from engine.store.postgres import PostgresStore

        return await PostgresStore.open(f"postgresql://{rest}")
    if url and not (scheme.partition("+")[0] == "sqlite" and rest[1:]):
        raise StartError("STELLWERK_DATABASE_URL must begin with postgresql:// or sqlite:///.")
    from engine.store.sqlite import SqliteStore

    return SqliteStore(Path(rest[1:]) if url else data_dir / "stellwerk.db")


def upsert(conn: Connection, table: Table) -> Insert:
    """An INSERT that takes an ON CONFLICT clause. Both dialects give it the same methods."""
    if conn.dialect.name == "sqlite":
        return Insert(table)
    from sqlalchemy.dialects import postgresql

    return cast(Insert, postgresql.insert(table))


def unavailable(cause: BaseException) -> Unavailable:
    error = Unavailable("store_unavailable", "The database cannot be used at the moment. Try again shortly.")
    error.__cause__ = cause
    return error
