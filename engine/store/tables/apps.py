"""MCP Apps in hosted chat."""

from sqlalchemy import Column, Double, Table, Text

from engine.store.tables import Json, metadata
from engine.store.tables.sessions import session_id

# A tool call that has an app, with what is needed to draw it again.
app_views = Table(
    "app_views",
    metadata,
    session_id(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("reply_id", Text),  # Null for a Live Workspace, which the person opened.
    Column("call_id", Text),
    Column("server", Text, nullable=False),
    Column("endpoint", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("model_context", Text, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("arguments", Json(), nullable=False),
    Column("result", Json(), nullable=False),
)
