"""Hosted chat. A chat is a session without an agent, and has its session's id."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from engine.store.tables import metadata
from engine.store.tables.sessions import session_id

chats = Table(
    "chats",
    metadata,
    session_id(primary_key=True),
    Column("owner", Text, nullable=False),  # No foreign key: the owner token has chats too.
    Column("title", Text, nullable=False),
    Column("profile", Text, nullable=False),
    Column("personal", Boolean, nullable=False),  # Whether the profile is the owner's, or the organisation's.
    Column("message_mode", Text, nullable=False),
    Column("attached_session_id", Text),  # No foreign key: it may be another server's.
    Column("tool_tokens", Integer, nullable=False, server_default="0"),  # The size of its latest turn's tools.
    Index(None, "owner"),
)
