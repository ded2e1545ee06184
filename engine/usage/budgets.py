"""Tokens spent per day, for channels and keys that have a budget. A day ends at midnight UTC."""

from sqlalchemy import ClauseElement, Connection, bindparam, delete, func, select

from engine.base.units import DAY
from engine.store import Query, upsert
from engine.store.tables.sessions import spending


def _adding(conn: Connection) -> ClauseElement:
    """Each connection adds to a row of its own. A shared row would make a channel's turns commit one at a time."""
    statement = upsert(conn, spending).values(writer=0 if conn.dialect.name == "sqlite" else func.pg_backend_pid())
    total = spending.c.tokens + statement.excluded.tokens
    return statement.on_conflict_do_update(index_elements=spending.primary_key, set_={"tokens": total})


_ADD = Query(_adding)
_SPENT = Query(
    select(spending.c.tokens).where(spending.c.budget == bindparam("budget"), spending.c.day == bindparam("day"))
)


def spend(conn: Connection, budget: str, now: float, tokens: int) -> None:
    _ADD(conn, {"budget": budget, "day": int(now // DAY), "tokens": tokens})


def spent(conn: Connection, budget: str, now: float) -> int:
    return sum(row[0] for row in _SPENT(conn, {"budget": budget, "day": int(now // DAY)}))


def drop_past(conn: Connection, now: float) -> None:
    """Yesterday's rows stay, since the clock of a replica may be ahead."""
    conn.execute(delete(spending).where(spending.c.day < int(now // DAY) - 1))


def seconds_until_renewal(now: float) -> int:
    return int(DAY - now % DAY) + 1
