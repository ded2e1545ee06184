"""Setting an agent's monthly budget, and warning before it is spent. `engine.monthly_budgets` enforces it."""

from msgspec import Struct
from pydantic import Field
from sqlalchemy import Connection, delete, select, update

from engine import agents, monthly_budgets, resources, snapshots
from engine.budgets import DAY
from engine.config import Config
from engine.profiles import Profile
from engine.store import upsert
from engine.tables import NOW
from engine.tables import config as tables
from engine.tables.insight import budget_alerts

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
    """Those of the live version and the canary that lack a price. What they use counts as free."""


def save(conn: Connection, agent: str, settings: BudgetSettings) -> None:
    old = agents.require(conn, agent)
    if (old.monthly_budget, old.budget_alert_percent) != (settings.monthly, settings.alert_percent):
        row = {"monthly_budget": settings.monthly, "budget_alert_percent": settings.alert_percent}
        conn.execute(update(tables.agents).where(tables.agents.c.name == agent).values(row))
        conn.execute(delete(budget_alerts).where(budget_alerts.c.agent == agent))


def describe(conn: Connection, agent: str, currency: str) -> Budget:
    row, now = agents.require(conn, agent), conn.execute(select(NOW)).scalar_one()
    unpriced = {
        name
        for snapshot_id in filter(None, (row.live_snapshot_id, row.canary_snapshot_id))
        for name, frozen in snapshots.load(conn, snapshot_id).body.profiles.items()
        if _lacks_price(frozen.at_prices_of(resources.without_secrets(conn, Profile, name)))
    }
    spent, renewal = monthly_budgets.spent(conn, agent, now), monthly_budgets.month(now).stop * DAY
    percent = row.budget_alert_percent or ALERT_PERCENT
    return Budget(row.monthly_budget, percent, spent, currency, renewal, sorted(unpriced))


def warn(conn: Connection, agent: str, currency: str) -> str | None:
    """Gives what the team is to be told: once a month when the budget is nearly spent, and once when it is."""
    columns = tables.agents.c
    settings = select(columns.monthly_budget, columns.budget_alert_percent, NOW)
    settings = settings.where(columns.name == agent, columns.monthly_budget.is_not(None))
    if not (row := conn.execute(settings.with_for_update(key_share=True)).first()):  # Holds off `save`, and no turn.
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


def _lacks_price(profile: Profile) -> bool:
    return bool(profile.base_url) and None in (profile.input_price, profile.output_price)
