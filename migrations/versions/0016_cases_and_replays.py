"""Cases and replays."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "cases",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("source_session", sa.Text(), nullable=True),
        sa.Column("source_message", sa.Text(), nullable=True),
        sa.Column("checked_draft", sa.Text(), nullable=True),
        sa.Column("checked_in", sa.Text(), nullable=True),
        sa.Column("verdicts", sa.Text(), nullable=True),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("old", sa.Text(), nullable=True),
        sa.Column("scene", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("cases_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("agent", "name", name=op.f("cases_pk")),
    )
    op.create_index(op.f("cases_source_session_ix"), "cases", ["source_session"], unique=False)
    op.create_table(
        "replays",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("draft", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("stopped", sa.Text(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("replays_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("replays_pk")),
    )
    op.create_index(op.f("replays_agent_ix"), "replays", ["agent"], unique=False)
    op.create_table(
        "replay_turns",
        sa.Column("replay_id", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("case_name", sa.Text(), nullable=True),
        sa.Column("case_revision", sa.Text(), nullable=True),
        sa.Column("source_session", sa.Text(), nullable=True),
        sa.Column("source_message", sa.Text(), nullable=True),
        sa.Column("running_in", sa.Text(), nullable=True),
        sa.Column("changed", sa.Boolean(), nullable=True),
        sa.Column("diverged", sa.Boolean(), nullable=True),
        sa.Column("failed", sa.Boolean(), nullable=True),
        sa.Column("tokens", sa.Integer(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("verdicts", sa.Text(), nullable=True),
        sa.Column("old", sa.Text(), nullable=True),
        sa.Column("new", sa.Text(), nullable=True),
        sa.Column("recordings", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["replay_id"], ["replays.id"], name=op.f("replay_turns_replay_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("replay_id", "place", name=op.f("replay_turns_pk")),
    )
    op.create_index(op.f("replay_turns_running_in_ix"), "replay_turns", ["running_in"], unique=False)
    op.create_index(op.f("replay_turns_source_session_ix"), "replay_turns", ["source_session"], unique=False)
    op.create_index(
        "replay_turns_unfinished_ix",
        "replay_turns",
        ["state", "place"],
        unique=False,
        sqlite_where=sa.text("state IN ('waiting', 'running')"),
        postgresql_where=sa.text("state IN ('waiting', 'running')"),
    )
