"""What the team configures: resources, agents, their snapshots and keys."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from engine.store.tables import Json, metadata

installation = Table(
    "installation",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

resources = Table(
    "resources",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("owner", Text, primary_key=True),  # An account's id, or "" for the organisation.
    Column("name", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("config", Json(), nullable=False),
    Column("secrets", LargeBinary, nullable=False),
    Column("updated_at", Double, nullable=False),
)

agents = Table(
    "agents",
    metadata,
    Column("name", Text, primary_key=True),
    Column("draft", Json(), nullable=False),
    Column("revision", Integer, nullable=False),
    Column("live_snapshot_id", Text),
    Column("canary_snapshot_id", Text),
    Column("canary_percent", Double),
    Column("monthly_budget", Double),
    Column("budget_alert_percent", Integer),
    Column("updated_at", Double, nullable=False),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE")),
    Column("version", Integer),  # Null for a draft that was frozen for the debug chat.
    Column("body", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("agent", "version"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("hint", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("messages_per_minute", Integer),
    Column("daily_tokens", BigInteger),
    Column("webhook_url", Text),
    Column("secrets", LargeBinary),
    Column("created_at", Double, nullable=False),
)
