"""Failed sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("failed_after", sa.Integer(), nullable=True))
    op.add_column("sessions", sa.Column("failed_at", sa.Double(), nullable=True))
    op.add_column("sessions", sa.Column("again", sa.Text(), nullable=True))
    op.create_index(
        "sessions_failed_ix",
        "sessions",
        ["failed_at"],
        unique=False,
        sqlite_where=sa.text("failed_at IS NOT NULL"),
        postgresql_where=sa.text("failed_at IS NOT NULL"),
    )
