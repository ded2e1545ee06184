"""Tool calls that a rule holds, and what counts towards the rules' limits."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text, text

from engine.store.tables import Json, metadata
from engine.store.tables.sessions import session_id

IS_OPEN = text("status IN ('confirming', 'approving', 'running')")

actions = Table(
    "actions",
    metadata,
    Column("id", Text, primary_key=True),
    session_id(index=True),
    Column("source", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("called_as", Text, nullable=False),
    Column("arguments", Json(dict[str, Any]), nullable=False),
    Column("own_arguments", Json(dict[str, Any]), nullable=False),
    Column("identity", Json(dict[str, Any]), nullable=False),
    Column("customer", Text),
    Column("reply_id", Text, nullable=False),
    Column("step", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("question", Text),
    Column("confirmed_at", Double),
    Column("decided_at", Double),
    Column("decided_by", Text),
    Column("started", Boolean, nullable=False),
    Column("cause", Text),
    Column("result", Text),
    Column("call_id", Text, nullable=False),
    Column("checked_by", Text),  # Who of the staff has looked into an unknown outcome.
    Index(None, "status", "id"),
    Index("actions_open_ix", "due_at", sqlite_where=IS_OPEN, postgresql_where=IS_OPEN),
)

# One row for each action that is running, done or unknown. It outlives the session, so it holds only digests.
action_uses = Table(
    "action_uses",
    metadata,
    Column("action", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), nullable=False),
    Column("source", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("customer", Text, index=True),
    Column("session", Text, nullable=False, index=True),
    Column("amounts", Json(dict[str, str]), nullable=False),  # Decimal numbers, by argument.
    Column("used_at", Double, nullable=False),
    Column("kept_until", Double, nullable=False, index=True),
)
