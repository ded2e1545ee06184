"""Session search."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE message_words_fts USING fts5(words, content=message_words, content_rowid=number,
           detail=none, columnsize=0, tokenize="ascii tokenchars '_'")""",
        """CREATE TRIGGER message_words_fts_insert AFTER INSERT ON message_words BEGIN
           INSERT INTO message_words_fts(rowid, words) VALUES (new.number, new.words);
           END""",
        """CREATE TRIGGER message_words_fts_delete AFTER DELETE ON message_words BEGIN
           INSERT INTO message_words_fts(message_words_fts, rowid, words) VALUES ('delete', old.number, old.words);
           INSERT OR IGNORE INTO installation(name, value) VALUES ('search_holds_deleted_words', x'');
           END""",
    ],
    "postgresql": [
        """ALTER TABLE message_words ADD COLUMN words_fts tsvector
           GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED""",
        "CREATE INDEX message_words_fts_ix ON message_words USING gin (words_fts) WITH (gin_pending_list_limit = 256)",
    ],
}


def upgrade() -> None:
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
    op.create_index(
        "messages_unanswered_ix",
        "messages",
        ["session_id"],
        unique=False,
        sqlite_where=sa.text("status IN ('failed', 'refused')"),
        postgresql_where=sa.text("status IN ('failed', 'refused')"),
    )
    op.create_index(
        "outbox_undelivered_ix",
        "outbox",
        ["session_id"],
        unique=False,
        sqlite_where=sa.text("status IN ('failed', 'unconfirmed')"),
        postgresql_where=sa.text("status IN ('failed', 'unconfirmed')"),
    )
    op.create_index("sessions_channel_id_ix", "sessions", ["channel", "id"], unique=False)
    op.create_index(
        "sessions_with_staff_ix",
        "sessions",
        ["id"],
        unique=False,
        sqlite_where=sa.text("with_staff"),
        postgresql_where=sa.text("with_staff"),
    )
    for statement in FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
