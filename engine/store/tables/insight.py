"""Figures about agents, and their canaries. Only `unanswered` belongs to a session; the rest outlives them all."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from engine.store.tables import Json, Serial, metadata
from engine.store.tables.sessions import session_id

FIRST_TOKEN_BOUNDS = (50, 100, 200, 350, 500, 750, 1000, 1500, 2000, 3000, 5000, 8000, 15_000, 30_000, 60_000)
"""The upper ends of a histogram's classes, in milliseconds. The last one also takes all that is slower."""
FIRST_TOKEN_CLASSES = tuple(f"first_token_to_{bound}" for bound in FIRST_TOKEN_BOUNDS)

COUNTS = (
    "turns",
    "failures",
    "merged_messages",
    "tool_calls",
    "prompt_tokens",
    "completion_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "unreported_tokens",
    "handoffs",
    "thumbs_up",
    "thumbs_down",
    "first_token_ms",
    *FIRST_TOKEN_CLASSES,
)


def _agent() -> Column[str]:
    return Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), primary_key=True)


# What is not yet in `figures`. A turn only inserts here, without even a foreign key, so no turn waits for another.
counters = Table(
    "tallies",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("version", Integer),
    Column("at", Double, nullable=False),
    Column("cost", Double, nullable=False),
    Column("counts", Json(dict[str, int]), nullable=False),
)

figures = Table(
    "figures",
    metadata,
    _agent(),
    Column("day", Integer, primary_key=True),  # Days since the epoch, in UTC.
    Column("channel", Text, primary_key=True),
    Column("version", Integer, primary_key=True),  # 0 for the draft.
    Column("canary", Integer, primary_key=True),  # The version of the canary that was open at the time, or 0.
    Column("cost", Double, nullable=False),
    *(Column(name, BigInteger, nullable=False, server_default="0" if "cache" in name else None) for name in COUNTS),
    sqlite_with_rowid=False,
)

canaries = Table(
    "canaries",
    metadata,
    _agent(),
    Column("version", Integer, primary_key=True),
    Column("live_version", Integer, nullable=False),
    Column("percent", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("opened_at", Double, nullable=False),
    Column("ended_at", Double),
)

budget_alerts = Table(
    "budget_alerts",
    metadata,
    _agent(),
    Column("month", Integer, primary_key=True),  # Its first day.
    Column("reached", Boolean, primary_key=True),  # As against nearly reached.
)

unanswered = Table(
    "unanswered",
    metadata,
    Column("number", Serial, primary_key=True),
    session_id(index=True),
    Column("agent", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("version", Integer),
    Column("reply_id", Text),
    Column("seq", Integer, nullable=False),  # The question stands before this place in the session.
    Column("query", Text),
    Column("created_at", Double, nullable=False),
    Index(None, "agent", "number"),
    sqlite_autoincrement=True,  # Or a page that is out of date could dismiss the entry that got a freed number.
)
