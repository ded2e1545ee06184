"""A base's state. What was read of a base holds for as long as its revision is the same."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from engine.store import Query
from engine.store.tables.knowledge import bases

LEAST_SHARE = 0.02
"""Of a base's passages, for a language to count as one of its own."""


class State(NamedTuple):
    id: int
    revision: int
    passages: int
    languages: dict[str, int]
    stemmers: list[str]


_STATE = Query(select(*bases.c[State._fields]).where(bases.c.id == bindparam("base")))


def of(conn: Connection, ids: Iterable[int]) -> list[State]:
    """A base that has been deleted has none."""
    return [State(*row) for base_id in ids for row in _STATE(conn, {"base": base_id})]


def languages(states: Iterable[State]) -> list[str]:
    """The codes of the languages that the bases' documents are in, in alphabetical order."""
    counts = (state.languages for state in states)
    return sorted({code for each in counts for code, n in each.items() if n >= LEAST_SHARE * sum(each.values())})
