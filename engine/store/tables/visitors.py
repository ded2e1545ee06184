"""What the visitors of public pages leave behind, beside their messages."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from engine.store.tables import metadata
from engine.store.tables.sessions import session_id

ratings = Table(
    "ratings",
    metadata,
    session_id(primary_key=True),
    Column("reply_id", Text, primary_key=True),
    Column("version", Integer),
    Column("rating", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    sqlite_with_rowid=False,
)

visitor_views = Table(
    "visitor_views",
    metadata,
    session_id(primary_key=True),
    Column("seen_seq", Integer, nullable=False),  # The place of the last message that the visitor has seen.
    Column("is_beside", Boolean, nullable=False),  # The chat shows the session even while it is closed.
    sqlite_with_rowid=False,
)
