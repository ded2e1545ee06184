"""What reading a base's scans has cost."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("knowledge_bases", sa.Column("scan_tokens", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("knowledge_bases", sa.Column("scan_cost", sa.Double(), nullable=False, server_default="0"))
