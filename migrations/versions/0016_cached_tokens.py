"""Cached tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for table in ("turns", "figures"):
        for name in ("cache_read_tokens", "cache_write_tokens"):
            op.add_column(table, sa.Column(name, sa.BigInteger(), server_default="0", nullable=False))
