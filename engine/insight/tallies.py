"""Counting, in the transaction in which something happens, so that a crash neither loses nor doubles it."""

from bisect import bisect_left
from time import time
from typing import NamedTuple

from sqlalchemy import Connection, insert

from engine import built_in_channels
from engine.sessions.work import Progress, Session, Work
from engine.store.query import Query
from engine.tables.insight import FIRST_TOKEN_BOUNDS, FIRST_TOKEN_CLASSES, tallies

TRIALS = (built_in_channels.DEBUG, built_in_channels.REPLAY)
"""The channels on which no contact writes. They cost money like any other, but say nothing about a version."""

_ADD = Query(insert(tallies))


class Tally(NamedTuple):
    agent: str | None
    channel: str
    version: int | None
    at: float
    cost: float
    counts: dict[str, int]


def count(conn: Connection, session: Session, version: int | None, at: float, counts: dict[str, int]) -> None:
    """`counts` has columns of `figures`."""
    _add(conn, Tally(session.agent, session.channel, version, at, 0, counts))


def count_turn(conn: Connection, work: Work, at: float, *, failed: bool, messages: int) -> None:
    progress, session = work.progress, work.session
    counts = _spent(progress)
    if work.kind == "reply":
        counts.update(turns=1, failures=int(failed), merged_messages=max(messages - 1, 0))
    if (waited := progress.first_token_ms) is not None:
        counts["first_token_ms"] = waited
        counts[FIRST_TOKEN_CLASSES[bisect_left(FIRST_TOKEN_BOUNDS, waited, hi=len(FIRST_TOKEN_BOUNDS) - 1)]] = 1
    _add(conn, Tally(session.agent, session.channel, work.snapshot.version, at, progress.cost, counts))


def spend(conn: Connection, agent: str, channel: str, progress: Progress) -> None:
    """Meter requests to a model that were made for an agent outside any session's turn."""
    _add(conn, Tally(agent, channel, None, time(), progress.cost, _spent(progress)))


def _spent(progress: Progress) -> dict[str, int]:
    return {
        "tool_calls": progress.tool_calls,
        "prompt_tokens": progress.prompt_tokens,
        "completion_tokens": progress.completion_tokens,
        "unreported_tokens": progress.unreported_tokens,
    }


def _add(conn: Connection, tally: Tally) -> None:
    if tally.agent:  # An account's own chat is nobody else's business.
        _ADD(conn, tally._asdict())
