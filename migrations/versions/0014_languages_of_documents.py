"""The languages of documents, and which documents must be indexed or read anew."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

CODES = {"e": "en", "d": "de", "f": "fr", "s": "es", "i": "it", "n": "nl", "p": "pt", "r": "ru"}
READ_OTHERWISE = ("pdf", "docx", "html", "htm", "csv", "tsv", "xlsx")

FOLLOW_NEW_TERMS = """CREATE TRIGGER knowledge_passages_fts_update AFTER UPDATE OF terms ON knowledge_passages BEGIN
    INSERT INTO knowledge_passages_fts(knowledge_passages_fts, rowid, terms) VALUES ('delete', old.id, old.terms);
    INSERT INTO knowledge_passages_fts(rowid, terms) VALUES (new.id, new.terms);
    END"""


def upgrade() -> None:
    conn = op.get_bind()
    op.add_column("knowledge_bases", sa.Column("stemmers", sa.Text(), nullable=False, server_default="[]"))
    for base, letters in conn.execute(sa.text("SELECT id, languages FROM knowledge_bases")).all():
        stemmers = "[" + ",".join(f'"{code}"' for code in sorted(CODES[letter] for letter in letters)) + "]"
        change = "UPDATE knowledge_bases SET stemmers = :stemmers, languages = '{}' WHERE id = :base"
        conn.execute(sa.text(change), {"stemmers": stemmers, "base": base})
    op.add_column("knowledge_documents", sa.Column("languages", sa.Text(), nullable=True))
    op.add_column("knowledge_documents", sa.Column("outdated", sa.Boolean(), nullable=False, server_default=sa.false()))
    by_ending = " OR ".join(f"lower(name) LIKE '%.{ending}'" for ending in READ_OTHERWISE)
    in_markdown = """(lower(name) LIKE '%.md' OR lower(name) LIKE '%.markdown') AND EXISTS
        (SELECT 1 FROM knowledge_passages WHERE document_id = knowledge_documents.id
            AND (text LIKE '%|%' OR text LIKE '%<!--%'))"""
    op.execute(f"UPDATE knowledge_documents SET outdated = true WHERE source <> '' OR {by_ending} OR ({in_markdown})")
    op.execute("UPDATE knowledge_sources SET due_at = 0, run = NULL")
    if conn.dialect.name == "sqlite":
        op.execute(FOLLOW_NEW_TERMS)
