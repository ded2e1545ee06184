"""Figures and canaries."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "tallies",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("counts", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("tallies_pk")),
    )
    op.create_table(
        "budget_alerts",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("month", sa.Integer(), nullable=False),
        sa.Column("reached", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("budget_alerts_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("agent", "month", "reached", name=op.f("budget_alerts_pk")),
    )
    op.create_table(
        "canaries",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("live_version", sa.Integer(), nullable=False),
        sa.Column("percent", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("canaries_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("agent", "version", name=op.f("canaries_pk")),
    )
    op.create_table(
        "figures",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("canary", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("turns", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("merged_messages", sa.BigInteger(), nullable=False),
        sa.Column("tool_calls", sa.BigInteger(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("unreported_tokens", sa.BigInteger(), nullable=False),
        sa.Column("handoffs", sa.BigInteger(), nullable=False),
        sa.Column("thumbs_up", sa.BigInteger(), nullable=False),
        sa.Column("thumbs_down", sa.BigInteger(), nullable=False),
        sa.Column("first_token_ms", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_50", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_100", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_200", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_350", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_500", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_750", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_1000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_1500", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_2000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_3000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_5000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_8000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_15000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_30000", sa.BigInteger(), nullable=False),
        sa.Column("first_token_to_60000", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("figures_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("agent", "day", "channel", "version", "canary", name=op.f("figures_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unanswered",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("query", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("unanswered_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("unanswered_pk")),
    )
    op.create_index(op.f("unanswered_agent_number_ix"), "unanswered", ["agent", "number"], unique=False)
    op.create_index(op.f("unanswered_session_id_ix"), "unanswered", ["session_id"], unique=False)
    op.add_column("agents", sa.Column("canary_snapshot_id", sa.Text(), nullable=True))
    op.add_column("agents", sa.Column("canary_percent", sa.Double(), nullable=True))
    op.add_column("agents", sa.Column("monthly_budget", sa.Double(), nullable=True))
    op.add_column("agents", sa.Column("budget_alert_percent", sa.Integer(), nullable=True))
    op.add_column("turns", sa.Column("cost", sa.Double(), server_default="0", nullable=False))
