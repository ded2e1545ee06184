"""Doubts of web sources."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("knowledge_sources", sa.Column("doubts", sa.Text(), server_default="{}", nullable=False))
