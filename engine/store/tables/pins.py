"""What pins remember of MCP servers."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from engine.store.tables import Json, metadata

known_arguments = Table(
    "known_arguments",
    metadata,
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("server", Text, primary_key=True),
    Column("pins", Text, primary_key=True),  # A digest of the agent's pins for that server.
    Column("tool", Text, primary_key=True),
    Column("paths", Json(), nullable=False),
)
