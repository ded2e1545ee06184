"""The team: its accounts, how they sign in, and what they changed."""

from sqlalchemy import Column, Double, ForeignKey, Index, Table, Text

from engine.store.tables import Json, Serial, metadata

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("email", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

# Personal tokens, and the sign-ins of browsers.
account_tokens = Table(
    "account_tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("account_id", ForeignKey("accounts.id", ondelete="CASCADE"), nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("hint", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("scopes", Json(list[str])),  # Null for a sign-in.
    Column("created_at", Double, nullable=False),
    Column("used_at", Double),
    Column("expires_at", Double),
)

# One-time links. An invitation's row has a role, and a password reset's row has an account.
account_links = Table(
    "account_links",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("email", Text),
    Column("role", Text),
    Column("account_id", ForeignKey("accounts.id", ondelete="CASCADE")),
    Column("author_id", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

password_attempts = Table(
    "password_attempts",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("email_digest", Text, nullable=False),  # People type their password into the wrong field.
    Column("address", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("actor_id", Text, nullable=False),  # No foreign key: the record outlives the account.
    Column("actor", Text, nullable=False),
    Column("token", Text),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("details", Json(), nullable=False),
    Column("created_at", Double, nullable=False),
    Index(None, "actor_id", "number"),
)
