"""Tool tokens of chats."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("chats", sa.Column("tool_tokens", sa.Integer(), server_default="0", nullable=False))
