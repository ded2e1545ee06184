"""Knowledge bases. A base's settings are a resource; these tables hold what is in it.

Processes cache the ids of bases, passages and vectors, so no id is ever used twice.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    text,
)

from engine.store.tables import Json, Serial, metadata

IS_LIVE = text("state = 'live'")
IS_NOT_LIVE = text("state <> 'live'")
HAS_LIVE_TABLES = text("state = 'live' AND tables IS NOT NULL")

bases = Table(
    "knowledge_bases",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("revision", BigInteger, nullable=False),  # Counts the changes of what a search can find.
    Column("passages", BigInteger, nullable=False),
    Column("languages", Json(), nullable=False),  # How many live passages are known to be in each language.
    Column("embedding_problem", Text),
    Column("stemmers", Json(), nullable=False, server_default="[]"),  # All that have ever made terms for it.
    sqlite_autoincrement=True,
)

costs = Table(
    "knowledge_costs",
    metadata,
    Column("base", Text, primary_key=True),  # Its name. What it has cost outlives a base.
    Column("work", Text, primary_key=True),
    Column("day", Integer, primary_key=True),  # Days since the epoch, in UTC.
    Column("tokens", BigInteger, nullable=False),
    Column("cost", Double, nullable=False),
)

# One row for each version of a document. It is written as "importing", swapped to "live", and ends as "dropped".
documents = Table(
    "knowledge_documents",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("base_id", BigInteger, nullable=False),  # It outlives its base until its passages are swept.
    Column("source", Text, nullable=False),  # "" for an upload.
    Column("name", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("link", Text),
    Column("digest", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("note", Text),
    Column("answer", Text),  # As it was typed, if the document is a question with its answer.
    Column("progress", Double, nullable=False),
    Column("space", Text, nullable=False),  # The embedding model for which it has all its vectors.
    Column("lease_until", Double, nullable=False),  # Held for the import, then for embedding.
    Column("updated_at", Double, nullable=False),
    Column("languages", Json()),  # As those of its base. Null while its terms are those of an earlier release.
    Column("outdated", Boolean, nullable=False, server_default=false()),  # An earlier release read it less well.
    Column("tables", Json()),  # Those whose rows are kept with their types. Empty for a sheet that 0.1.0 read.
    Index(
        "knowledge_documents_with_tables",
        "base_id",
        "name",
        "source",
        sqlite_where=HAS_LIVE_TABLES,
        postgresql_where=HAS_LIVE_TABLES,
    ),
    Index(None, "base_id", "source", "name", unique=True, sqlite_where=IS_LIVE, postgresql_where=IS_LIVE),
    Index(None, "base_id", "space", sqlite_where=IS_LIVE, postgresql_where=IS_LIVE),
    Index(None, "base_id", sqlite_where=IS_NOT_LIVE, postgresql_where=IS_NOT_LIVE),
    sqlite_autoincrement=True,
)

# The migration adds each database's full-text index of `terms`.
passages = Table(
    "knowledge_passages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("document_id", ForeignKey("knowledge_documents.id"), nullable=False),
    Column("position", Integer, nullable=False),
    Column("heading", Text, nullable=False),
    Column("link", Text),
    Column("text", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Index(None, "document_id", "position", unique=True),
    sqlite_autoincrement=True,
)

# The rows of a document's tables, column by column. `engine.documents.jobs.TypedTable` says what stands where.
packs = Table(
    "knowledge_packs",
    metadata,
    Column("document_id", ForeignKey("knowledge_documents.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

vectors = Table(
    "knowledge_vectors",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("passage_id", ForeignKey("knowledge_passages.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("base_id", BigInteger, nullable=False),
    Column("space", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),  # One signed byte for each dimension.
    Index(None, "base_id", "id"),
    sqlite_autoincrement=True,
)

sources = Table(
    "knowledge_sources",
    metadata,
    Column("base_id", ForeignKey("knowledge_bases.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("settings", Json(), nullable=False),
    Column("due_at", Double),  # While a refresh runs, the end of its lease.
    Column("run", Text),  # The id of the one refresh that may write.
    Column("fetched", Integer, nullable=False),
    Column("refreshed_at", Double),
    Column("error", Text),
    Column("problems", Json(), nullable=False),
    Column("updated_at", Double, nullable=False, server_default="0"),  # When its settings changed.
    Column("doubts", Json(), nullable=False, server_default="{}"),  # As `engine.knowledge.doubts.Doubts.since`.
)
