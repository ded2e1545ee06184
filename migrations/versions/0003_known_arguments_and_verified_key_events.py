"""The arguments that pinned MCP tools had at publish, and whether the team wrote a key event."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "known_arguments",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("pins", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("paths", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("known_arguments_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("agent", "version", "server", "pins", "tool", name=op.f("known_arguments_pk")),
    )
    op.add_column("key_events", sa.Column("verified", sa.Boolean(), server_default=sa.false(), nullable=False))
