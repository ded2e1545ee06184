"""Oauth grants and app views."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("registration", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("granted_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("oauth_clients_pk")),
    )
    op.create_table(
        "app_views",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("call_id", sa.Text(), nullable=True),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("endpoint", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("model_context", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("app_views_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "id", name=op.f("app_views_pk")),
    )
    op.create_table(
        "oauth_grants",
        sa.Column("token_id", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("code_digest", sa.Text(), nullable=True),
        sa.Column("refresh_digest", sa.Text(), nullable=True),
        sa.Column("access_digest", sa.Text(), nullable=True),
        sa.Column("access_scopes", sa.Text(), nullable=True),
        sa.Column("issued_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["client_id"], ["oauth_clients.id"], name=op.f("oauth_grants_client_id_fk")),
        sa.ForeignKeyConstraint(
            ["token_id"], ["account_tokens.id"], name=op.f("oauth_grants_token_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("token_id", name=op.f("oauth_grants_pk")),
        sa.UniqueConstraint("access_digest", name=op.f("oauth_grants_access_digest_uq")),
        sa.UniqueConstraint("code_digest", name=op.f("oauth_grants_code_digest_uq")),
        sa.UniqueConstraint("refresh_digest", name=op.f("oauth_grants_refresh_digest_uq")),
    )
    op.create_index(op.f("oauth_grants_client_id_ix"), "oauth_grants", ["client_id"], unique=False)
