"""Knowledge bases."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

FULL_TEXT = {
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
        sa.ForeignKeyConstraint(
            ["base_id"], ["knowledge_bases.id"], name=op.f("knowledge_sources_base_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("base_id", "name", name=op.f("knowledge_sources_pk")),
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
    for statement in FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
