"""What an agent may cost in a calendar month, in UTC."""

from calendar import monthrange
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, func, select

from engine.base.units import DAY
from engine.errors import TooMany
from engine.store import Query
from engine.store.tables.insight import figures, tallies

_COST = func.coalesce(func.sum(figures.c.cost), 0.0)
_FRESH_COST = func.coalesce(func.sum(tallies.c.cost), 0.0)
# One statement, so that a tally which is folded meanwhile counts once.
_SPENT = Query(
    select(
        select(_COST).where(figures.c.agent == bindparam("agent"), figures.c.day >= bindparam("day")).label("folded"),
        select(_FRESH_COST)
        .where(tallies.c.agent == bindparam("agent"), tallies.c.at >= bindparam("at"))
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
    [(folded, fresh)] = _SPENT(conn, {"agent": agent, "day": first, "at": float(first * DAY)})
    return round(float(folded + fresh), 9)


def refusal(conn: Connection, agent: str, budget: float | None, now: float) -> TooMany | None:
    if budget is None or spent(conn, agent, now) < budget:
        return None
    wait = int(month(now).stop * DAY - now) + 1
    return TooMany("monthly_budget_spent", "The agent's budget for this month is spent.", retry_after=wait)
