"""What was learnt about models."""

from sqlalchemy import Column, Table, Text

from engine.store.tables import Json, metadata

model_traits = Table(
    "model_traits",
    metadata,
    Column("model", Text, primary_key=True),  # A digest of its URL, id, protocol and parameters.
    Column("traits", Json(), nullable=False),
)
