"""Chats and archives."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "archives",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("user_name", sa.Text(), nullable=True),
        sa.Column("verified_user", sa.Text(), nullable=True),
        sa.Column("is_group", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("title_words", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("archived_at", sa.Double(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("archives_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("archives_pk")),
    )
    op.create_index(op.f("archives_agent_id_ix"), "archives", ["agent", "id"], unique=False)
    op.create_index(op.f("archives_owner_id_ix"), "archives", ["owner", "id"], unique=False)
    op.create_table(
        "archived_deliveries",
        sa.Column("dedupe", sa.Text(), nullable=False),
        sa.Column("archive_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["archive_id"], ["archives.id"], name=op.f("archived_deliveries_archive_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dedupe", name=op.f("archived_deliveries_pk")),
    )
    op.create_index(op.f("archived_deliveries_archive_id_ix"), "archived_deliveries", ["archive_id"], unique=False)
    op.create_table(
        "chats",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("personal", sa.Boolean(), nullable=False),
        sa.Column("message_mode", sa.Text(), nullable=False),
        sa.Column("attached_session_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("chats_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", name=op.f("chats_pk")),
    )
    op.create_index(op.f("chats_owner_ix"), "chats", ["owner"], unique=False)
    op.create_table(
        "pauses",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("pause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("pauses_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", name=op.f("pauses_pk")),
    )
