"""Bringing the figures up to date, and acting on them."""

import logging
import math

from sqlalchemy import Connection

from engine.agents import prices
from engine.base.units import DAY
from engine.insight import budget, comparison, rollup
from engine.store import Store, alerts

log = logging.getLogger(__name__)


async def catch_up(store: Store, currency: str) -> None:
    """All that was counted before this call is in the figures when it returns."""
    for _ in range(math.ceil(await store.read(rollup.waiting) / rollup.BATCH)):
        await store.write(step, currency)


def step(conn: Connection, currency: str) -> None:
    """Sum up a batch, then judge canaries and budgets. It is one transaction, so that no crash can come between."""
    for agent in rollup.roll_up(conn):
        if text := comparison.judge(conn, agent):
            _alert(conn, "canary", agent, text)
        check_budget(conn, agent, currency)


def check_budget(conn: Connection, agent: str, currency: str) -> None:
    if text := budget.warn(conn, agent, currency):
        _alert(conn, "budget", agent, text)


def check_prices(conn: Connection) -> None:
    for agent, profile in sorted(prices.missing_under_budgets(conn)):
        text = f"The monthly budget of {agent} cannot stop the profile {profile}. Give the profile {prices.ADVICE}."
        log.warning("%s", text)
        alerts.sound(conn, f"prices:{agent}:{profile}", alerts.Alert("budget", text, "/profiles", agent), DAY)


def _alert(conn: Connection, kind: alerts.Kind, agent: str, text: str) -> None:
    log.warning("%s", text)
    alerts.sound(conn, f"agent:{agent}:{kind}", alerts.Alert(kind, text, f"/agents/{agent}/insight", agent))
