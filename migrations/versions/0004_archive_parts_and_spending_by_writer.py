"""Archive parts and spending by writer."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "archive_parts",
        sa.Column("archive_id", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["archive_id"], ["archives.id"], name=op.f("archive_parts_archive_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("archive_id", "place", name=op.f("archive_parts_pk")),
    )
    op.execute("INSERT INTO archive_parts SELECT id, 0, content FROM archives WHERE content IS NOT NULL")
    op.drop_column("archives", "content")

    op.execute("CREATE TABLE former_spending AS SELECT budget, day, tokens FROM spending")
    op.drop_table("spending")
    op.create_table(
        "spending",
        sa.Column("budget", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("writer", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("budget", "day", "writer", name=op.f("spending_pk")),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO spending SELECT budget, day, 0, tokens FROM former_spending")
    op.drop_table("former_spending")
