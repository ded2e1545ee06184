"""Limits on how much is used within a period. What they count is in the database, so they hold across restarts.

`use` counts an amount that is known beforehand, `add` one that is known only afterwards, and a `Window` counts rows
that are stored anyway. In each case `Quota.refusal` decides.
"""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Double, Insert, bindparam, case, delete, func, select, update

from engine.base.units import MEGABYTE
from engine.errors import TooMany, Unavailable
from engine.store import Query, Store, one_at_a_time, upsert
from engine.store.tables import NOW
from engine.store.tables.usage import quotas


class Quota(Struct, frozen=True):
    name: str
    limit: float
    seconds: float | None
    """The length of a period. None for a limit that is never renewed."""
    code: str
    """The error code of the refusal."""
    message: str = "A limit has been reached."
    """The text of the refusal. It may name the `{limit}`, and the `{minutes}` to wait."""

    def refusal(self, used: float, wait: float) -> "UsedUp | None":
        """Refuses if `used` leaves nothing. There is room again in `wait` seconds."""
        if used < self.limit:
            return None
        seconds = max(1, math.ceil(wait))
        message = self.message.format(limit=self.limit, minutes=math.ceil(seconds / 60))
        refusal = UsedUp(self.code, message, retry_after=seconds)
        refusal.quota = self
        return refusal


class UsedUp(TooMany):
    quota: Quota


def _counting(conn: Connection) -> Insert:
    statement = upsert(conn, quotas)
    old, new = quotas.c, statement.excluded
    renewed = {
        "used": case((old.renews_at <= NOW, new.used), else_=old.used + new.used),
        "renews_at": case((old.renews_at <= NOW, new.renews_at), else_=old.renews_at),
    }
    return statement.on_conflict_do_update(index_elements=quotas.primary_key, set_=renewed)


def _using(conn: Connection) -> Insert:
    statement = _counting(conn).values(writer=0, renews_at=NOW + bindparam("seconds", type_=Double))
    return statement.returning(quotas.c.used, (quotas.c.renews_at - NOW).label("wait"))


def _adding(conn: Connection) -> Insert:
    return _counting(conn).values(writer=0 if conn.dialect.name == "sqlite" else func.pg_backend_pid())


_USE = Query(_using)
_ADD = Query(_adding)
_ADDED = Query(select(quotas.c.used).where(quotas.c.name == bindparam("name")))


def use(conn: Connection, limits: list[Quota], amount: int = 1) -> None:
    """Raises `UsedUp` past a limit, which undoes the whole transaction. A period begins with its first use."""
    for quota in limits:
        [(used, wait)] = _USE(conn, {"name": quota.name, "used": amount, "seconds": quota.seconds})
        if refusal := quota.refusal(used - 1, wait or 86_400):  # The amount fits if its last unit does.
            raise refusal


def give_back(conn: Connection, limits: list[Quota], amount: int) -> None:
    left = case((quotas.c.used > amount, quotas.c.used - amount), else_=0)  # Its period may have begun anew.
    for quota in limits:
        conn.execute(update(quotas).where(quotas.c.name == quota.name).values(used=left))


def add(conn: Connection, name: str, amount: int, until: float) -> None:
    """Each connection adds to a row of its own. A shared row would make a channel's turns commit one at a time."""
    _ADD(conn, {"name": name, "used": amount, "renews_at": until})


def total(conn: Connection, name: str) -> int:
    """What all connections have added."""
    return sum(used for (used,) in _ADDED(conn, {"name": name}))


class Window:
    """Counts a table's rows that meet the `conditions` and whose `time` lies in a quota's last `seconds`."""

    def __init__(self, time: ColumnElement[float], *conditions: ColumnElement[bool]) -> None:
        self._recent = Query(select(func.count(), func.min(time)).where(*conditions, time > bindparam("since")))

    def refusal(self, conn: Connection, quota: Quota, now: float, **parameters: str) -> UsedUp | None:
        """Others who ask about this quota wait for the commit, so that they count the row which the caller adds."""
        assert quota.seconds
        one_at_a_time(conn, quota.name)
        since = now - quota.seconds
        [(used, oldest)] = self._recent(conn, {"since": since, **parameters})
        return quota.refusal(used, wait=min(oldest or now, now) - since)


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
    conn.execute(delete(quotas).where(quotas.c.renews_at <= NOW))
