"""Cached tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    for name in ("cache_read_tokens", "cache_write_tokens"):
        op.add_column("figures", sa.Column(name, sa.BigInteger(), server_default="0", nullable=False))
