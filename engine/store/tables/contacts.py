"""The people outside, and what is known of them beyond one session."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Table, Text, false, text

from engine.store.tables import Json, metadata
from engine.store.tables.sessions import sessions


def contact_id(**options: Any) -> Column[str]:
    """The column by which a row belongs to a contact, and goes with it."""
    return Column("contact_id", ForeignKey("contacts.id", ondelete="CASCADE"), nullable=False, **options)


contacts = Table(
    "contacts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text),
    # Set for a placeholder, where a session has no known person: a group, a trial, a call without a `user`.
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), unique=True),
    Column("is_trial", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
)

identities = Table(
    "identities",
    metadata,
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    Column("verified", Boolean, primary_key=True),
    contact_id(index=True),
)

link_codes = Table(
    "link_codes",
    metadata,
    Column("digest", Text, primary_key=True),
    contact_id(index=True),
    Column("expires_at", Double, nullable=False),
)

attribute_values = Table(
    "attribute_values",
    metadata,
    contact_id(primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Json(), nullable=False),
    Column("source", Text, nullable=False),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE")),  # Set if that agent wrote it.
    Column("updated_at", Double, nullable=False),
)

key_events = Table(
    "key_events",
    metadata,
    Column("id", Text, primary_key=True),
    contact_id(index=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), nullable=False),
    Column("opened_in", ForeignKey("sessions.id", ondelete="SET NULL"), index=True),
    Column("type", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("priority", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text),  # Set for a follow-up: why the contact was left without an answer.
    Column("reach_at", Text),  # The address that the contact left.
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("verified", Boolean, nullable=False, server_default=false()),  # The team wrote the summary.
    Index(None, "status", "id"),
)

_HAS_USER = text("user_id IS NOT NULL")
Index("sessions_user_id_ix", sessions.c.user_id, sqlite_where=_HAS_USER, postgresql_where=_HAS_USER)
