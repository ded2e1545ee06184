"""What an agent may cost in a calendar month, in UTC."""

from calendar import monthrange
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, func, select

from engine.base.units import DAY
from engine.store import Query
from engine.store.tables.insight import counters, figures
from engine.usage.quotas import Quota, UsedUp

_COST = func.coalesce(func.sum(figures.c.cost), 0.0)
_FRESH_COST = func.coalesce(func.sum(counters.c.cost), 0.0)
# One statement, so that a counter which is rolled up meanwhile counts once.
_SPENT = Query(
    select(
        select(_COST)
        .where(figures.c.agent == bindparam("agent"), figures.c.day >= bindparam("day"))
        .label("rolled_up"),
        select(_FRESH_COST)
        .where(counters.c.agent == bindparam("agent"), counters.c.at >= bindparam("at"))
        .label("fresh"),
    )
)


def month(now: float) -> range:
    """Its days, counted from the epoch."""
    today = datetime.fromtimestamp(now, UTC)
    first = int(now // DAY) - today.day + 1
    return range(first, first + monthrange(today.year, today.month)[1])


def spent(conn: Connection, agent: str, now: float) -> float:
    """By every turn that has ended, on whichever replica."""
    first = month(now).start
    [(rolled_up, fresh)] = _SPENT(conn, {"agent": agent, "day": first, "at": float(first * DAY)})
    return round(float(rolled_up + fresh), 9)


def refusal(conn: Connection, agent: str, budget: float | None, now: float) -> UsedUp | None:
    if budget is None:
        return None
    days, message = month(now), "The agent's budget for this month is spent."
    quota = Quota(f"cost:{agent}", budget, len(days) * DAY, "monthly_budget_spent", message)
    return quota.refusal(spent(conn, agent, now), wait=days.stop * DAY - now)
