"""What stays in the database of a session or chat that was archived."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text, false

from engine.store.tables import metadata

# Deleting a row deletes the archive. The columns up to `updated_at` are the session's.
archives = Table(
    "archives",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE")),
    Column("channel", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("user_id", Text),
    Column("user_name", Text),
    Column("verified_user", Text),
    Column("is_group", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("owner", Text),  # Set for a chat.
    Column("title", Text, nullable=False),
    Column("title_words", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("archived_at", Double, nullable=False),
    Column("answer_waits", Boolean, nullable=False, server_default=false()),  # For a visitor, who has not seen it.
    Index(None, "user_id"),
    Index(None, "owner", "id"),
    Index(None, "agent", "id"),
)

# An archive's content on PostgreSQL. With SQLite it is a file in the data folder.
archive_parts = Table(
    "archive_parts",
    metadata,
    Column("archive_id", ForeignKey("archives.id", ondelete="CASCADE"), primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# The dedupe records of an archive's messages and signals, so that a redelivery still changes nothing.
archived_deliveries = Table(
    "archived_deliveries",
    metadata,
    Column("dedupe", Text, primary_key=True),
    Column("archive_id", ForeignKey("archives.id", ondelete="CASCADE"), nullable=False, index=True),
)

# Who wrote in an archived group, so that erasing one of them reaches it.
archived_senders = Table(
    "archived_senders",
    metadata,
    Column("sender", Text, primary_key=True),
    Column("archive_id", ForeignKey("archives.id", ondelete="CASCADE"), primary_key=True, index=True),
)

# The files that this database has written. A sweep deletes no others, since they may be newer than a restored backup.
archive_files = Table("archive_files", metadata, Column("id", Text, primary_key=True))
