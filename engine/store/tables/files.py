"""Attachments, and apart from them their content: SQLite rewrites a whole row to change one of its values."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from engine.store.tables import metadata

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
    Index(None, "session_id", "uploader"),
)

file_pieces = Table(
    "file_pieces",
    metadata,
    Column("file_id", ForeignKey("files.id", ondelete="CASCADE"), primary_key=True),
    Column("converted", Boolean, primary_key=True),  # It belongs to the model's copy, and not to the original.
    Column("place", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),  # Of any length.
)
