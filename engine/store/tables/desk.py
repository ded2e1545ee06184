"""What the staff are asked to do, and what they tell each other."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text, text

from engine.store.tables import Json, metadata
from engine.store.tables.sessions import session_id

IS_UNSETTLED = text("outcome IS NULL")

# One row each time that a person was asked for. It holds nothing of the contact, and so outlives the session.
handoffs = Table(
    "handoffs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asked_in", ForeignKey("sessions.id", ondelete="SET NULL"), index=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), nullable=False),
    Column("version", Integer),
    Column("channel", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("reply_id", Text),  # The reply that was being written at the time.
    Column("asked_at", Double, nullable=False),
    Column("deadline", Double),  # Set while the contact waits for an answer.
    Column("came_at", Double),
    Column("holder_id", Text),  # The account that has claimed it.
    Column("holder", Text),
    Column("outcome", Text),
    Column("settled_at", Double),
    Index(None, "agent", "asked_at"),
    Index("handoffs_unsettled_uq", "asked_in", unique=True, sqlite_where=IS_UNSETTLED, postgresql_where=IS_UNSETTLED),
)

notes = Table(
    "notes",
    metadata,
    Column("id", Text, primary_key=True),
    session_id(index=True),
    Column("author", Text),  # Null if the agent wrote it.
    Column("text", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("alert", Json(), nullable=False),
    Column("queued", Boolean, nullable=False, index=True),  # It has been put into the outbox.
    Column("quiet_until", Double, nullable=False),  # Until then, this subject raises no new alert.
)
