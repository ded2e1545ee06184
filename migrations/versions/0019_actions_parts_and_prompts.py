"""Actions, parts and prompts."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

FORMER_KINDS = {"waiting", "follow_up", "channel", "budget", "canary", "disk"}


def upgrade() -> None:
    op.create_table(
        "action_uses",
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("customer", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("amounts", sa.Text(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.Column("kept_until", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("action_uses_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("action", name=op.f("action_uses_pk")),
    )
    op.create_index(op.f("action_uses_customer_ix"), "action_uses", ["customer"], unique=False)
    op.create_index(op.f("action_uses_kept_until_ix"), "action_uses", ["kept_until"], unique=False)
    op.create_index(op.f("action_uses_session_ix"), "action_uses", ["session"], unique=False)
    op.create_table(
        "actions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("called_as", sa.Text(), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("own_arguments", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("customer", sa.Text(), nullable=True),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("confirmed_at", sa.Double(), nullable=True),
        sa.Column("decided_at", sa.Double(), nullable=True),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("started", sa.Boolean(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("call_id", sa.Text(), nullable=False),
        sa.Column("checked_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("actions_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("actions_pk")),
    )
    op.create_index(
        "actions_open_ix",
        "actions",
        ["due_at"],
        unique=False,
        sqlite_where=sa.text("status IN ('confirming', 'approving', 'running')"),
        postgresql_where=sa.text("status IN ('confirming', 'approving', 'running')"),
    )
    op.create_index(op.f("actions_session_id_ix"), "actions", ["session_id"], unique=False)
    op.create_index(op.f("actions_status_id_ix"), "actions", ["status", "id"], unique=False)
    op.add_column("messages", sa.Column("parts", sa.Text(), nullable=True))
    op.add_column("messages", sa.Column("cue", sa.Text(), nullable=True))
    op.add_column("sessions", sa.Column("questions", sa.Text(), nullable=True))
    op.add_column("sessions", sa.Column("platform_user", sa.Text(), nullable=True))
    op.add_column("sessions", sa.Column("verification", sa.Text(), nullable=True))
    _alert_of_actions()


def _alert_of_actions() -> None:
    """A target that gets every kind of alert so far gets the new one too."""
    conn, table = op.get_bind(), sa.table("resources", sa.column("kind"), sa.column("name"), sa.column("config"))
    is_target = table.c.kind == "alert target"
    for name, stored in conn.execute(sa.select(table.c.name, table.c.config).where(is_target)).all():
        config = json.loads(stored)
        if set(config.get("kinds", ())) >= FORMER_KINDS:
            config["kinds"].append("action")
            conn.execute(sa.update(table).where(is_target, table.c.name == name).values(config=json.dumps(config)))
