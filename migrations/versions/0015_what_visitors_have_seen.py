"""What visitors have seen."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "visitor_views",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("seen_seq", sa.Integer(), nullable=False),
        sa.Column("is_beside", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("visitor_views_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("visitor_views_pk")),
        sqlite_with_rowid=False,
    )
    op.add_column("archives", sa.Column("answer_waits", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index(op.f("archives_user_id_ix"), "archives", ["user_id"], unique=False)
    # Only what the staff wrote last counts as unseen, so that no old reply shows up on a bubble.
    op.execute(
        """
        INSERT INTO visitor_views (session_id, seen_seq, is_beside)
        SELECT sessions.id, max(messages.seq), false FROM sessions JOIN messages ON messages.session_id = sessions.id
        WHERE (sessions.key LIKE 'visitor:%' OR sessions.key LIKE 'user:%') AND sessions.channel NOT LIKE '@%'
            AND sessions.address IS NULL
            AND (messages.role IN ('user', 'assistant') OR messages.reason = 'new_session')
        GROUP BY sessions.id
        """
    )
