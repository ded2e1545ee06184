"""Counting, in the transaction in which something happens, so that a crash neither loses nor doubles it."""

from bisect import bisect_left
from time import time
from typing import NamedTuple, Protocol

from sqlalchemy import Connection, insert

from engine.store import Query
from engine.store.tables.insight import FIRST_TOKEN_BOUNDS, FIRST_TOKEN_CLASSES, counters
from engine.usage.progress import Progress

_ADD = Query(insert(counters))


class Place(Protocol):
    """Where something happened, such as a session."""

    agent: str | None
    channel: str


class Count(NamedTuple):
    agent: str | None
    channel: str
    version: int | None
    at: float
    cost: float
    counts: dict[str, int]


def count(conn: Connection, place: Place, version: int | None, at: float, counts: dict[str, int]) -> None:
    """`counts` has columns of `figures`."""
    _add(conn, Count(place.agent, place.channel, version, at, 0, counts))


def count_turn(
    conn: Connection, place: Place, version: int | None, at: float, progress: Progress, counts: dict[str, int]
) -> None:
    """The same, together with what the turn has spent and how long its first token took."""
    counts = _spent(progress) | counts
    if (waited := progress.first_token_ms) is not None:
        counts["first_token_ms"] = waited
        counts[FIRST_TOKEN_CLASSES[bisect_left(FIRST_TOKEN_BOUNDS, waited, hi=len(FIRST_TOKEN_BOUNDS) - 1)]] = 1
    _add(conn, Count(place.agent, place.channel, version, at, progress.cost, counts))


def spend(conn: Connection, agent: str, channel: str, progress: Progress) -> None:
    """Meter requests to a model that were made for an agent outside any session's turn."""
    _add(conn, Count(agent, channel, None, time(), progress.cost, _spent(progress)))


def _spent(progress: Progress) -> dict[str, int]:
    return {
        "tool_calls": progress.tool_calls,
        "prompt_tokens": progress.prompt_tokens,
        "completion_tokens": progress.completion_tokens,
        "cache_read_tokens": progress.cache_read_tokens,
        "cache_write_tokens": progress.cache_write_tokens,
        "unreported_tokens": progress.unreported_tokens,
    }


def _add(conn: Connection, counted: Count) -> None:
    if counted.agent:  # An account's own chat is nobody else's business.
        _ADD(conn, counted._asdict())
