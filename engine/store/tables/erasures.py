"""What a restore must not bring back. It holds only ids that Stellwerk drew at random, and nothing of a person."""

from sqlalchemy import Column, Double, Table, Text

from engine.store.tables import metadata

# `engine.store.erasure_log` explains the kinds.
erasures = Table(
    "erasures",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("parent", Text),
    Column("created_at", Double, nullable=False),
    sqlite_with_rowid=False,
)
