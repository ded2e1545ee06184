"""Contacts and the desk."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("alert", sa.Text(), nullable=False),
        sa.Column("queued", sa.Boolean(), nullable=False),
        sa.Column("quiet_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("subject", name=op.f("alerts_pk")),
    )
    op.create_index(op.f("alerts_queued_ix"), "alerts", ["queued"], unique=False)
    op.create_table(
        "contacts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("is_trial", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("contacts_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("contacts_pk")),
        sa.UniqueConstraint("session_id", name=op.f("contacts_session_id_uq")),
    )
    op.create_table(
        "handoffs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("asked_in", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=True),
        sa.Column("came_at", sa.Double(), nullable=True),
        sa.Column("holder_id", sa.Text(), nullable=True),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("settled_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("handoffs_agent_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["asked_in"], ["sessions.id"], name=op.f("handoffs_asked_in_fk"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("handoffs_pk")),
    )
    op.create_index(op.f("handoffs_agent_asked_at_ix"), "handoffs", ["agent", "asked_at"], unique=False)
    op.create_index(op.f("handoffs_asked_in_ix"), "handoffs", ["asked_in"], unique=False)
    op.create_index(
        "handoffs_unsettled_uq",
        "handoffs",
        ["asked_in"],
        unique=True,
        sqlite_where=sa.text("outcome IS NULL"),
        postgresql_where=sa.text("outcome IS NULL"),
    )
    op.create_table(
        "notes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("notes_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("notes_pk")),
    )
    op.create_index(op.f("notes_session_id_ix"), "notes", ["session_id"], unique=False)
    op.create_table(
        "attribute_values",
        sa.Column("contact_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("attribute_values_agent_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["contact_id"], ["contacts.id"], name=op.f("attribute_values_contact_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("contact_id", "name", name=op.f("attribute_values_pk")),
    )
    op.create_table(
        "identities",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("verified", sa.Boolean(), nullable=False),
        sa.Column("contact_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("identities_agent_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["contact_id"], ["contacts.id"], name=op.f("identities_contact_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("agent", "channel", "user_id", "verified", name=op.f("identities_pk")),
    )
    op.create_index(op.f("identities_contact_id_ix"), "identities", ["contact_id"], unique=False)
    op.create_table(
        "key_events",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("contact_id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("opened_in", sa.Text(), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("priority", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("reach_at", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("key_events_agent_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["contact_id"], ["contacts.id"], name=op.f("key_events_contact_id_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["opened_in"], ["sessions.id"], name=op.f("key_events_opened_in_fk"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("key_events_pk")),
    )
    op.create_index(op.f("key_events_contact_id_ix"), "key_events", ["contact_id"], unique=False)
    op.create_index(op.f("key_events_opened_in_ix"), "key_events", ["opened_in"], unique=False)
    op.create_index(op.f("key_events_status_id_ix"), "key_events", ["status", "id"], unique=False)
    op.create_table(
        "link_codes",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("contact_id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["contact_id"], ["contacts.id"], name=op.f("link_codes_contact_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("link_codes_pk")),
    )
    op.create_index(op.f("link_codes_contact_id_ix"), "link_codes", ["contact_id"], unique=False)
    op.create_index(
        "sessions_user_id_ix",
        "sessions",
        ["user_id"],
        unique=False,
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
