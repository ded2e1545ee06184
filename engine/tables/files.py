"""Attachments' content."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from engine.tables import metadata

files = Table(
    "files",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE")),  # Null until an upload is sent.
    Column("uploader", Text),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("problem", Text),  # Why it cannot be read.
    Column("created_at", Double, nullable=False),
    Column("transcript", Text),
    Column("converted", LargeBinary),  # Audio in a format that models take.
    Column("content", LargeBinary),  # Last, so that SQLite reaches the other columns without reading it.
    Index(None, "session_id", "uploader"),
)
