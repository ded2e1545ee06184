"""Attachments signals and previews."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("uploader", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("transcript", sa.Text(), nullable=True),
        sa.Column("converted", sa.LargeBinary(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("files_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("files_pk")),
    )
    op.create_index(op.f("files_session_id_uploader_ix"), "files", ["session_id", "uploader"], unique=False)
    op.create_table(
        "previews",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("previews_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("previews_pk")),
    )
    op.create_table(
        "signals",
        sa.Column("dedupe", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("signals_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dedupe", name=op.f("signals_pk")),
    )
    op.create_index(op.f("signals_session_id_ix"), "signals", ["session_id"], unique=False)
    op.add_column("outbox", sa.Column("by_credentials", sa.Boolean(), nullable=False))
    op.create_index(
        "outbox_by_credentials_ix",
        "outbox",
        ["channel"],
        unique=False,
        sqlite_where=sa.text("by_credentials"),
        postgresql_where=sa.text("by_credentials"),
    )
    op.add_column("sessions", sa.Column("verified_user", sa.Text(), nullable=True))
    op.add_column("sessions", sa.Column("transferred", sa.Boolean(), nullable=False))
    op.add_column("sessions", sa.Column("greeted", sa.Boolean(), nullable=False))
    op.add_column("sessions", sa.Column("quiet_until", sa.Double(), nullable=False))
