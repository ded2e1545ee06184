"""What channels keep outside their sessions."""

import json
import time

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "catch_ups",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("connected_at", sa.Double(), nullable=False),
        sa.Column("caught_up_to", sa.Double(), nullable=False),
        sa.Column("tried_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("channel", name=op.f("catch_ups_pk")),
    )
    op.create_table(
        "erased_deliveries",
        sa.Column("dedupe", sa.Text(), nullable=False),
        sa.Column("erased_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("dedupe", name=op.f("erased_deliveries_pk")),
    )
    op.create_index(op.f("erased_deliveries_erased_at_ix"), "erased_deliveries", ["erased_at"], unique=False)
    op.create_table(
        "held_messages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("bundle", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=True),
        sa.Column("is_addressed", sa.Boolean(), nullable=False),
        sa.Column("inbound", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("held_messages_pk")),
    )
    op.create_index(op.f("held_messages_bundle_ix"), "held_messages", ["bundle"], unique=False)

    # Slack begins to catch up from now, since earlier messages of shared channels were recorded under other ids.
    conn = op.get_bind()
    for name, config in conn.execute(sa.text("SELECT name, config FROM resources WHERE kind = 'channel'")).all():
        if json.loads(config).get("kind") == "slack":
            row = {"name": name, "now": time.time()}
            conn.execute(sa.text("INSERT INTO catch_ups VALUES (:name, :now, :now, :now)"), row)
