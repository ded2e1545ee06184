"""Senders of archived groups."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "archived_senders",
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("archive_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["archive_id"], ["archives.id"], name=op.f("archived_senders_archive_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sender", "archive_id", name=op.f("archived_senders_pk")),
    )
    op.create_index(op.f("archived_senders_archive_id_ix"), "archived_senders", ["archive_id"], unique=False)
