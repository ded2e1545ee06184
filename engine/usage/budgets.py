"""The quota of tokens a day, for channels and keys that have one. A day ends at midnight UTC."""

from sqlalchemy import Connection

from engine.base.units import DAY
from engine.usage import quotas
from engine.usage.quotas import Quota, UsedUp


def spend(conn: Connection, budget: str, now: float, tokens: int) -> None:
    """The count is kept for one more day, since the clock of a replica may be ahead."""
    quotas.add(conn, _name(budget, now), tokens, until=(now // DAY + 2) * DAY)


def spent(conn: Connection, budget: str, now: float) -> int:
    return quotas.total(conn, _name(budget, now))


def refusal(conn: Connection, budget: str | None, limit: int | None, now: float) -> UsedUp | None:
    if not (budget and limit):
        return None
    quota = Quota(_name(budget, now), limit, DAY, "budget_spent", "The token budget for today is spent.")
    return quota.refusal(quotas.total(conn, quota.name), wait=DAY - now % DAY)


def _name(budget: str, now: float) -> str:
    return f"tokens:{int(now // DAY)}:{budget}"
