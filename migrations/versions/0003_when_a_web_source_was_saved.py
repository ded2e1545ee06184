"""When a web source was saved."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("knowledge_sources", sa.Column("updated_at", sa.Double(), server_default="0", nullable=False))
