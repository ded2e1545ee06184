"""Setting an agent's monthly budget, and warning before it is spent. `engine.usage.monthly_budgets` enforces it."""

from msgspec import Struct
from pydantic import Field
from sqlalchemy import Connection, delete, select, update

from engine.agents import Publisher, prices, stored_agents
from engine.base.config import Config
from engine.base.units import DAY
from engine.errors import Conflict
from engine.store import upsert
from engine.store.tables import NOW
from engine.store.tables import config as tables
from engine.store.tables.insight import budget_alerts
from engine.usage import monthly_budgets

ALERT_PERCENT = 80


class BudgetSettings(Config):
    monthly: float | None = Field(gt=0, le=1e12)
    """What the agent may cost in a calendar month, in the installation's currency. Null for no limit."""
    alert_percent: int = Field(ALERT_PERCENT, ge=1, le=99)
    """The team is alerted when this much of it is spent, and again when all is."""


class Budget(Struct):
    monthly: float | None
    alert_percent: int
    spent: float
    """In this month."""
    currency: str
    renews_at: float
    unpriced_profiles: list[str]
    """Those that lack a price: of the live version and the canary, or else of the draft. No budget can be set then."""


def save(conn: Connection, publisher: Publisher, agent: str, settings: BudgetSettings) -> None:
    old = stored_agents.require(conn, agent)
    if settings.monthly is not None and (unpriced := _unpriced(conn, publisher, agent)):
        message = (
            f"A budget stops only what has a price. First give {' and '.join(map(repr, unpriced))} {prices.ADVICE}. "
            "If a profile has another model by now, publish the agent too."
        )
        raise Conflict("prices_missing", message, profiles=unpriced)
    if (old.monthly_budget, old.budget_alert_percent) != (settings.monthly, settings.alert_percent):
        row = {"monthly_budget": settings.monthly, "budget_alert_percent": settings.alert_percent}
        conn.execute(update(tables.agents).where(tables.agents.c.name == agent).values(row))
        conn.execute(delete(budget_alerts).where(budget_alerts.c.agent == agent))


def describe(conn: Connection, publisher: Publisher, agent: str, currency: str) -> Budget:
    row, now = stored_agents.require(conn, agent), conn.execute(select(NOW)).scalar_one()
    spent, renewal = monthly_budgets.spent(conn, agent, now), monthly_budgets.month(now).stop * DAY
    percent = row.budget_alert_percent or ALERT_PERCENT
    return Budget(row.monthly_budget, percent, spent, currency, renewal, _unpriced(conn, publisher, agent))


def warn(conn: Connection, agent: str, currency: str) -> str | None:
    """Gives what the team is to be told: once a month when the budget is nearly spent, and once when it is."""
    columns = tables.agents.c
    settings = select(columns.monthly_budget, columns.budget_alert_percent, NOW)
    settings = settings.where(columns.name == agent, columns.monthly_budget.is_not(None))
    # The lock holds off `save`, but no turn.
    if not (row := conn.execute(settings.with_for_update(key_share=True)).first()):
        return None
    limit, percent, now = row
    if (spent := monthly_budgets.spent(conn, agent, now)) < round(limit * percent / 100, 9):
        return None
    alert = {"agent": agent, "month": monthly_budgets.month(now).start, "reached": spent >= limit}
    first = upsert(conn, budget_alerts).values(alert).on_conflict_do_nothing().returning(budget_alerts.c.agent)
    if not conn.scalar(first):
        return None
    outlook = "It refuses messages until the month ends or the budget is raised." if spent >= limit else ""
    return f"{agent} has spent {spent:,.2f} of its monthly budget of {limit:,.2f} {currency}. {outlook}".strip()


def _unpriced(conn: Connection, publisher: Publisher, agent: str) -> list[str]:
    if stored_agents.require(conn, agent).live_snapshot_id:
        return sorted(prices.missing_for(conn, agent))
    return sorted(prices.missing_in(conn, publisher.freeze(conn, agent)[0]))
