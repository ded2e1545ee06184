"""The full-text indexes, which differ between the databases."""

from alembic import op

revision = "0002"
down_revision = "0001"

MESSAGES = {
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

KNOWLEDGE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE knowledge_passages_fts USING fts5(terms, content=knowledge_passages, content_rowid=id,
           detail=none, columnsize=0, tokenize=ascii)""",
        """CREATE TRIGGER knowledge_passages_fts_insert AFTER INSERT ON knowledge_passages BEGIN
           INSERT INTO knowledge_passages_fts(rowid, terms) VALUES (new.id, new.terms);
           END""",
        """CREATE TRIGGER knowledge_passages_fts_delete AFTER DELETE ON knowledge_passages BEGIN
           INSERT INTO knowledge_passages_fts(knowledge_passages_fts, rowid, terms)
           VALUES ('delete', old.id, old.terms);
           END""",
    ],
    "postgresql": [
        """ALTER TABLE knowledge_passages ADD COLUMN terms_fts tsvector
           GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED""",
        """CREATE INDEX knowledge_passages_fts_ix ON knowledge_passages USING gin (terms_fts)
           WITH (gin_pending_list_limit = 128)""",
    ],
}


def upgrade() -> None:
    dialect = op.get_bind().dialect.name
    for statement in MESSAGES[dialect] + KNOWLEDGE[dialect]:
        op.execute(statement)
