"""What replicas tell each other through the database."""

from sqlalchemy import Column, Integer, Table, Text

from engine.store.tables import metadata

# At most one row. Each change of configuration gives it a new mark, so that other replicas drop their lookups.
configuration = Table(
    "configuration",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("mark", Text, nullable=False),
)
