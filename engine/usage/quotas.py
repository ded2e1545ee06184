"""Counts that may not pass a limit within a period. They are in the database, so they hold across restarts."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec import Struct
from sqlalchemy import ClauseElement, Connection, Double, bindparam, case, delete, update

from engine.base.units import MEGABYTE
from engine.errors import TooMany, Unavailable
from engine.store import Query, Store, upsert
from engine.store.tables import NOW
from engine.store.tables.visitors import allowances


class Quota(Struct, frozen=True):
    name: str
    limit: float
    seconds: float | None
    """The length of a period, which begins with its first use. None for a limit that is never renewed."""
    code: str
    """Of the refusal."""


class UsedUp(TooMany):
    quota: Quota


def _using(conn: Connection) -> ClauseElement:
    statement = upsert(conn, allowances).values(renews_at=NOW + bindparam("seconds", type_=Double))
    old, new = allowances.c, statement.excluded
    renewed = {
        "used": case((old.renews_at <= NOW, new.used), else_=old.used + new.used),
        "renews_at": case((old.renews_at <= NOW, new.renews_at), else_=old.renews_at),
    }
    counting = statement.on_conflict_do_update(index_elements=allowances.primary_key, set_=renewed)
    return counting.returning(old.used, (old.renews_at - NOW).label("wait"))


_USE = Query(_using)


def use(conn: Connection, limits: list[Quota], amount: int = 1) -> None:
    """Raises `UsedUp` past a limit, which undoes the whole transaction."""
    for quota in limits:
        [(used, wait)] = _USE(conn, {"name": quota.name, "used": amount, "seconds": quota.seconds})
        if used > quota.limit:
            refusal = UsedUp(quota.code, "A limit has been reached.", retry_after=math.ceil(wait or 86_400))
            refusal.quota = quota
            raise refusal


def give_back(conn: Connection, limits: list[Quota], amount: int) -> None:
    left = case((allowances.c.used > amount, allowances.c.used - amount), else_=0)  # Its period may have begun anew.
    for quota in limits:
        conn.execute(update(allowances).where(allowances.c.name == quota.name).values(used=left))


class Meter:
    """Counts a file's bytes towards quotas while it arrives."""

    def __init__(self, store: Store, limits: list[Quota]) -> None:
        self._store = store
        self._limits = limits
        self._counted = 0

    async def reach(self, size: int) -> None:
        if size >= self._counted + MEGABYTE:
            await self.settle(size)

    async def settle(self, size: int) -> None:
        if self._limits and (more := size - self._counted):
            await self._store.write(use if more > 0 else give_back, self._limits, abs(more))
            self._counted = size


@asynccontextmanager
async def metered(store: Store, limits: list[Quota], announced: int) -> AsyncIterator[Meter]:
    """The `announced` size counts at once, so that files which come together cannot pass a limit together.

    A file that fails counts for nothing.
    """
    meter = Meter(store, limits)
    await meter.settle(max(announced, 1))
    try:
        yield meter
    except BaseException:
        with suppress(Unavailable):
            await meter.settle(0)
        raise


def is_first_use(conn: Connection, name: str, seconds: float) -> bool:
    [(used, _)] = _USE(conn, {"name": name, "used": 1, "seconds": seconds})
    return bool(used == 1)


def drop_renewed(conn: Connection) -> None:
    conn.execute(delete(allowances).where(allowances.c.renews_at <= NOW))
