"""What the session browser needs to find sessions quickly."""

from typing import Any

from sqlalchemy import Column, Double, ForeignKey, Index, Table, Text, text

from engine.store.tables import Serial, metadata
from engine.store.tables.sessions import messages, outbox, sessions

# Written out, since a partial index serves only a query that repeats its condition literally.
IS_WITH_STAFF = text("with_staff")
IS_UNANSWERED = text("status IN ('failed', 'refused')")
IS_UNDELIVERED = text("status IN ('failed', 'unconfirmed')")

# One row for each message that has been indexed. The migration adds each database's full-text index of `words`.
message_words = Table(
    "message_words",
    metadata,
    Column("number", Serial, ForeignKey("messages.number", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),
    Column("indexed_at", Double, nullable=False),
)


def _partial(name: str, column: Column[Any], condition: Any) -> Index:
    return Index(name, column, sqlite_where=condition, postgresql_where=condition)


Index("sessions_channel_id_ix", sessions.c.channel, sessions.c.id)
_partial("sessions_with_staff_ix", sessions.c.id, IS_WITH_STAFF)
_partial("messages_unanswered_ix", messages.c.session_id, IS_UNANSWERED)
_partial("outbox_undelivered_ix", outbox.c.session_id, IS_UNDELIVERED)
