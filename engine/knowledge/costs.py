"""What bases have spent on models, by day. A base belongs to no agent, so this is in no agent's figures or budget."""

from time import time
from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, cast, func, select

from engine.base.units import DAY
from engine.store import upsert
from engine.store.tables.knowledge import costs
from engine.usage import Progress

Work = Literal["embeddings", "scans"]

_SUMS = ("tokens", "cost")


class KnowledgeCost(Struct):
    base: str
    work: Work
    tokens: int
    """Where a model's server reported nothing, it is an estimate."""
    cost: float
    """At the prices that the profile had at the time."""


def add(conn: Connection, base: str, work: Work, spent: Progress) -> None:
    if tokens := spent.tokens:
        row = upsert(conn, costs).values(base=base, work=work, day=int(time() // DAY), tokens=tokens, cost=spent.cost)
        sums = {name: costs.c[name] + row.excluded[name] for name in _SUMS}
        conn.execute(row.on_conflict_do_update(index_elements=costs.primary_key, set_=sums))


def of_base(conn: Connection, name: str) -> list[KnowledgeCost]:
    return _summed(conn, costs.c.base == name)


def of_days(conn: Connection, first: int, last: int) -> list[KnowledgeCost]:
    """Days count from the epoch, in UTC."""
    return _summed(conn, costs.c.day.between(first, last))


def _summed(conn: Connection, condition: ColumnElement[bool]) -> list[KnowledgeCost]:
    keys, sums = (costs.c.base, costs.c.work), (cast(func.sum(each), each.type) for each in costs.c[_SUMS])
    rows = conn.execute(select(*keys, *sums).where(condition).group_by(*keys).order_by(*keys))
    return [KnowledgeCost(base, work, tokens, round(cost, 9)) for base, work, tokens, cost in rows]
