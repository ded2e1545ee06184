"""Ratings and allowances."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "allowances",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("used", sa.BigInteger(), nullable=False),
        sa.Column("renews_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("allowances_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ratings",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("rating", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("ratings_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "reply_id", name=op.f("ratings_pk")),
        sqlite_with_rowid=False,
    )
