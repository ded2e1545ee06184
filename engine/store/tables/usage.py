"""How much of each quota is used."""

from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text

from engine.store.tables import metadata

quotas = Table(
    "quotas",
    metadata,
    Column("name", Text, primary_key=True),
    Column("writer", Integer, primary_key=True),  # 0, or PostgreSQL's process id where each connection has a row.
    Column("used", BigInteger, nullable=False),
    Column("renews_at", Double),  # Null for one that never does.
    sqlite_with_rowid=False,
)
