"""The outside clients of `/mcp`, and what accounts have granted them."""

from sqlalchemy import Column, Double, ForeignKey, Index, Table, Text

from engine.store.tables import Json, metadata

oauth_clients = Table(
    "oauth_clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("registration", Json(), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("granted_at", Double),
)

# A grant stands among its account's tokens, and is revoked there.
oauth_grants = Table(
    "oauth_grants",
    metadata,
    Column("token_id", ForeignKey("account_tokens.id", ondelete="CASCADE"), primary_key=True),
    Column("client_id", ForeignKey("oauth_clients.id"), nullable=False),
    Column("request", Json(), nullable=False),
    Column("code_digest", Text, unique=True),
    Column("refresh_digest", Text, unique=True),
    Column("access_digest", Text, unique=True),
    Column("access_scopes", Json(list[str])),
    Column("issued_at", Double, nullable=False),  # When the code, or later the access token, was issued.
    Index(None, "client_id"),
)
