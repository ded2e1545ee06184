"""Adds the counters that turns have written to the daily sums."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ClauseElement, Connection, bindparam, delete, func, select

from engine.base.units import DAY
from engine.messages.built_in_channels import TRIALS
from engine.store import Query, one_at_a_time, upsert
from engine.store.tables.config import agents
from engine.store.tables.insight import COUNTS, canaries, counters, figures
from engine.usage.counters import Count

BATCH = 2000

_SUMS = ("cost", *COUNTS)
_KEY = ("agent", "day", "channel", "version", "canary")


def _adding(conn: Connection) -> ClauseElement:
    statement = upsert(conn, figures)
    sums = {name: figures.c[name] + statement.excluded[name] for name in _SUMS}
    return statement.on_conflict_do_update(index_elements=figures.primary_key, set_=sums)


_OLDEST = select(counters.c.number).order_by(counters.c.number).limit(bindparam("most"))
_TAKE = Query(delete(counters).where(counters.c.number.in_(_OLDEST)).returning(*counters.c[Count._fields]))
_ADD = Query(_adding)


def waiting(conn: Connection) -> int:
    return conn.execute(select(func.count()).select_from(counters)).scalar_one()


def roll_up(conn: Connection) -> list[str]:
    """Add a batch to the sums, and give the agents whose figures have changed. Only one replica does so at a time."""
    one_at_a_time(conn, "folding")  # Replicas of earlier releases take the lock by this name.
    if not (taken := [Count(*row) for row in _TAKE(conn, {"most": BATCH})]):
        return []
    named = select(agents.c.name).where(agents.c.name.in_({count.agent for count in taken})).order_by(agents.c.name)
    existing = list(conn.scalars(named.with_for_update(read=True, key_share=True)))
    periods = _canary_periods(conn, existing, since=min(count.at for count in taken))
    sums: defaultdict[tuple[Any, ...], dict[str, float]] = defaultdict(lambda: dict.fromkeys(_SUMS, 0))
    for agent, channel, version, at, cost, counts in taken:
        if agent in periods:
            canary = 0 if channel in TRIALS else _open_at(periods[agent], at)
            total = sums[agent, int(at // DAY), channel, version or 0, canary]
            for name, amount in (*counts.items(), ("cost", cost)):
                total[name] += amount
    rows = [dict(zip(_KEY, key, strict=True)) | total for key, total in sums.items()]
    _ADD.many(conn, rows)
    return existing


def _canary_periods(conn: Connection, names: list[str], since: float) -> dict[str, list[Any]]:
    periods: dict[str, list[Any]] = {name: [] for name in names}
    lasting = canaries.c.ended_at.is_(None) | (canaries.c.ended_at >= since)
    for row in conn.execute(select(canaries).where(canaries.c.agent.in_(names), lasting).order_by(canaries.c.version)):
        periods[row.agent].append(row)
    return periods


def _open_at(periods: Sequence[Any], at: float) -> int:
    for period in reversed(periods):
        if period.opened_at <= at <= (period.ended_at or at):
            return int(period.version)
    return 0
