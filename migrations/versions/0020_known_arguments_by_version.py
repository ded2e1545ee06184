"""Each version has its own record of the arguments of pinned MCP tools. It begins as the shared one."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_FOR_EACH_VERSION = """
    SELECT known.agent, snapshots.version, known.server, known.pins, known.tool, known.paths
    FROM known_arguments AS known JOIN snapshots ON snapshots.agent = known.agent
    WHERE snapshots.version IS NOT NULL
"""


def upgrade() -> None:
    rows = [dict(row) for row in op.get_bind().execute(sa.text(_FOR_EACH_VERSION)).mappings()]
    op.drop_table("known_arguments")
    table = op.create_table(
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
    op.bulk_insert(table, rows)
