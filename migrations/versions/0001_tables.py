"""Tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("accounts_pk")),
        sa.UniqueConstraint("email", name=op.f("accounts_email_uq")),
    )
    op.create_table(
        "agents",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("draft", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("live_snapshot_id", sa.Text(), nullable=True),
        sa.Column("canary_snapshot_id", sa.Text(), nullable=True),
        sa.Column("canary_percent", sa.Double(), nullable=True),
        sa.Column("monthly_budget", sa.Double(), nullable=True),
        sa.Column("budget_alert_percent", sa.Integer(), nullable=True),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("agents_pk")),
    )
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
        "allowances",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("used", sa.BigInteger(), nullable=False),
        sa.Column("renews_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("allowances_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "archive_files",
        sa.Column("id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("archive_files_pk")),
    )
    op.create_table(
        "audit_log",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("actor_id", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("audit_log_pk")),
    )
    op.create_index(op.f("audit_log_actor_id_number_ix"), "audit_log", ["actor_id", "number"], unique=False)
    op.create_table(
        "configuration",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("configuration_pk")),
    )
    op.create_table(
        "installation",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("installation_pk")),
    )
    op.create_table(
        "knowledge_bases",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("passages", sa.BigInteger(), nullable=False),
        sa.Column("languages", sa.Text(), nullable=False),
        sa.Column("embedding_problem", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("knowledge_bases_pk")),
        sa.UniqueConstraint("name", name=op.f("knowledge_bases_name_uq")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "knowledge_documents",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("base_id", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("link", sa.Text(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("knowledge_documents_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("knowledge_documents_base_id_ix"),
        "knowledge_documents",
        ["base_id"],
        unique=False,
        sqlite_where=sa.text("state <> 'live'"),
        postgresql_where=sa.text("state <> 'live'"),
    )
    op.create_index(
        op.f("knowledge_documents_base_id_source_name_ix"),
        "knowledge_documents",
        ["base_id", "source", "name"],
        unique=True,
        sqlite_where=sa.text("state = 'live'"),
        postgresql_where=sa.text("state = 'live'"),
    )
    op.create_index(
        op.f("knowledge_documents_base_id_space_ix"),
        "knowledge_documents",
        ["base_id", "space"],
        unique=False,
        sqlite_where=sa.text("state = 'live'"),
        postgresql_where=sa.text("state = 'live'"),
    )
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("registration", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("granted_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("oauth_clients_pk")),
    )
    op.create_table(
        "password_attempts",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("email_digest", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("password_attempts_pk")),
    )
    op.create_table(
        "resources",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("secrets", sa.LargeBinary(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "owner", "name", name=op.f("resources_pk")),
    )
    op.create_table(
        "spending",
        sa.Column("budget", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("writer", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("budget", "day", "writer", name=op.f("spending_pk")),
        sqlite_with_rowid=False,
    )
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
        "account_links",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("account_id", sa.Text(), nullable=True),
        sa.Column("author_id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name=op.f("account_links_account_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("account_links_pk")),
        sa.UniqueConstraint("digest", name=op.f("account_links_digest_uq")),
    )
    op.create_table(
        "account_tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("account_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("hint", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name=op.f("account_tokens_account_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("account_tokens_pk")),
        sa.UniqueConstraint("digest", name=op.f("account_tokens_digest_uq")),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("hint", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("messages_per_minute", sa.Integer(), nullable=True),
        sa.Column("daily_tokens", sa.BigInteger(), nullable=True),
        sa.Column("webhook_url", sa.Text(), nullable=True),
        sa.Column("secrets", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("api_keys_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("api_keys_pk")),
        sa.UniqueConstraint("digest", name=op.f("api_keys_digest_uq")),
    )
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
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("archives_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("archives_pk")),
    )
    op.create_index(op.f("archives_agent_id_ix"), "archives", ["agent", "id"], unique=False)
    op.create_index(op.f("archives_owner_id_ix"), "archives", ["owner", "id"], unique=False)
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
        "knowledge_passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("document_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("heading", sa.Text(), nullable=False),
        sa.Column("link", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"], ["knowledge_documents.id"], name=op.f("knowledge_passages_document_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("knowledge_passages_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("knowledge_passages_document_id_position_ix"),
        "knowledge_passages",
        ["document_id", "position"],
        unique=True,
    )
    op.create_table(
        "knowledge_sources",
        sa.Column("base_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("fetched", sa.Integer(), nullable=False),
        sa.Column("refreshed_at", sa.Double(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("problems", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Double(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["base_id"], ["knowledge_bases.id"], name=op.f("knowledge_sources_base_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("base_id", "name", name=op.f("knowledge_sources_pk")),
    )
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
        "sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("user_name", sa.Text(), nullable=True),
        sa.Column("verified_user", sa.Text(), nullable=True),
        sa.Column("is_group", sa.Boolean(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=True),
        sa.Column("budget", sa.Text(), nullable=True),
        sa.Column("pinned_snapshot_id", sa.Text(), nullable=True),
        sa.Column("with_staff", sa.Boolean(), nullable=False),
        sa.Column("transferred", sa.Boolean(), nullable=False),
        sa.Column("greeted", sa.Boolean(), nullable=False),
        sa.Column("quiet_until", sa.Double(), nullable=False),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("waiting", sa.Integer(), nullable=False),
        sa.Column("last_seq", sa.Integer(), nullable=False),
        sa.Column("last_event", sa.Integer(), nullable=False),
        sa.Column("last_refusal", sa.Text(), nullable=True),
        sa.Column("cursor", sa.Integer(), nullable=False),
        sa.Column("unsure_tools", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("sessions_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("sessions_pk")),
        sa.UniqueConstraint("agent", "channel", "key", name=op.f("sessions_agent_channel_key_uq")),
    )
    op.create_index(op.f("sessions_agent_id_ix"), "sessions", ["agent", "id"], unique=False)
    op.create_index("sessions_channel_id_ix", "sessions", ["channel", "id"], unique=False)
    op.create_index(
        "sessions_user_id_ix",
        "sessions",
        ["user_id"],
        unique=False,
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
    op.create_index(
        "sessions_with_staff_ix",
        "sessions",
        ["id"],
        unique=False,
        sqlite_where=sa.text("with_staff"),
        postgresql_where=sa.text("with_staff"),
    )
    op.create_table(
        "skills",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("files", sa.Text(), nullable=False),
        sa.Column("left_out", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("skills_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("skills_pk")),
    )
    op.create_index(op.f("skills_name_ix"), "skills", ["name"], unique=False)
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("snapshots_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("snapshots_pk")),
        sa.UniqueConstraint("agent", "version", name=op.f("snapshots_agent_version_uq")),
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
        "archive_parts",
        sa.Column("archive_id", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["archive_id"], ["archives.id"], name=op.f("archive_parts_archive_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("archive_id", "place", name=op.f("archive_parts_pk")),
    )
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
        "archived_senders",
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("archive_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["archive_id"], ["archives.id"], name=op.f("archived_senders_archive_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sender", "archive_id", name=op.f("archived_senders_pk")),
    )
    op.create_index(op.f("archived_senders_archive_id_ix"), "archived_senders", ["archive_id"], unique=False)
    op.create_table(
        "chats",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("personal", sa.Boolean(), nullable=False),
        sa.Column("message_mode", sa.Text(), nullable=False),
        sa.Column("attached_session_id", sa.Text(), nullable=True),
        sa.Column("tool_tokens", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("chats_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", name=op.f("chats_pk")),
    )
    op.create_index(op.f("chats_owner_ix"), "chats", ["owner"], unique=False)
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
        "events",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.Column("message_seq", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("events_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", "id", name=op.f("events_pk")),
        sqlite_with_rowid=False,
    )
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
        "history",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.Column("whole", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("history_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "seq", name=op.f("history_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "knowledge_vectors",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("passage_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("base_id", sa.BigInteger(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["passage_id"], ["knowledge_passages.id"], name=op.f("knowledge_vectors_passage_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("knowledge_vectors_pk")),
        sa.UniqueConstraint("passage_id", name=op.f("knowledge_vectors_passage_id_uq")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("knowledge_vectors_base_id_id_ix"), "knowledge_vectors", ["base_id", "id"], unique=False)
    op.create_table(
        "messages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("attachments", sa.Text(), nullable=True),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("sender", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=True),
        sa.Column("dedupe", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("first_event", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("messages_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("messages_pk")),
        sa.UniqueConstraint("session_id", "seq", name=op.f("messages_session_id_seq_uq")),
    )
    op.create_index(
        "messages_dedupe_uq",
        "messages",
        ["dedupe"],
        unique=True,
        sqlite_where=sa.text("dedupe IS NOT NULL"),
        postgresql_where=sa.text("dedupe IS NOT NULL"),
    )
    op.create_index(
        "messages_open_ix",
        "messages",
        ["session_id", "seq"],
        unique=False,
        sqlite_where=sa.text("status IN ('running', 'queued', 'appended')"),
        postgresql_where=sa.text("status IN ('running', 'queued', 'appended')"),
    )
    op.create_index(
        "messages_sender_ix",
        "messages",
        ["sender", "created_at"],
        unique=False,
        sqlite_where=sa.text("sender IS NOT NULL"),
        postgresql_where=sa.text("sender IS NOT NULL"),
    )
    op.create_index(
        "messages_unanswered_ix",
        "messages",
        ["session_id"],
        unique=False,
        sqlite_where=sa.text("status IN ('failed', 'refused')"),
        postgresql_where=sa.text("status IN ('failed', 'refused')"),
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
    op.create_table(
        "outbox",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("from_bot", sa.Boolean(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("outgoing", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("parts_sent", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("unknowns", sa.Integer(), nullable=False),
        sa.Column("unsure", sa.Boolean(), nullable=False),
        sa.Column("resent", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("by_credentials", sa.Boolean(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("outbox_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number", name=op.f("outbox_pk")),
    )
    op.create_index(
        "outbox_by_credentials_ix",
        "outbox",
        ["channel"],
        unique=False,
        sqlite_where=sa.text("by_credentials"),
        postgresql_where=sa.text("by_credentials"),
    )
    op.create_index(op.f("outbox_session_id_message_id_ix"), "outbox", ["session_id", "message_id"], unique=False)
    op.create_index(
        "outbox_undelivered_ix",
        "outbox",
        ["session_id"],
        unique=False,
        sqlite_where=sa.text("status IN ('failed', 'unconfirmed')"),
        postgresql_where=sa.text("status IN ('failed', 'unconfirmed')"),
    )
    op.create_index(
        "outbox_unsent_ix",
        "outbox",
        ["session_id", "number"],
        unique=False,
        sqlite_where=sa.text("status IN ('pending', 'sending')"),
        postgresql_where=sa.text("status IN ('pending', 'sending')"),
    )
    op.create_table(
        "pauses",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("pause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("pauses_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", name=op.f("pauses_pk")),
    )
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
        "ratings",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("rating", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("ratings_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "reply_id", name=op.f("ratings_pk")),
        sqlite_with_rowid=False,
    )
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
    op.create_table(
        "skill_files",
        sa.Column("skill_id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("skill_files_skill_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("skill_id", "path", name=op.f("skill_files_pk")),
    )
    op.create_table(
        "summaries",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("summaries_session_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("summaries_pk")),
    )
    op.create_table(
        "turns",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("first_seq", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("tool_calls", sa.Integer(), nullable=False),
        sa.Column("tool_errors", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("unreported_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Double(), server_default="0", nullable=False),
        sa.Column("first_token_ms", sa.Integer(), nullable=True),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("turns_session_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", "fence", name=op.f("turns_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "turns_one_running_uq",
        "turns",
        ["session_id"],
        unique=True,
        sqlite_where=sa.text("status = 'running'"),
        postgresql_where=sa.text("status = 'running'"),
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
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("unanswered_agent_number_ix"), "unanswered", ["agent", "number"], unique=False)
    op.create_index(op.f("unanswered_session_id_ix"), "unanswered", ["session_id"], unique=False)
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
    op.create_table(
        "message_words",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("indexed_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["number"], ["messages.number"], name=op.f("message_words_number_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("message_words_pk")),
    )
