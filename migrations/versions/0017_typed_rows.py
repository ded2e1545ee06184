"""A sheet's rows with their types."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("knowledge_documents", sa.Column("tables", sa.Text()))
    is_a_sheet = " OR ".join(f"lower(name) LIKE '%.{ending}'" for ending in ("csv", "tsv", "xlsx"))
    op.execute(f"UPDATE knowledge_documents SET tables = '[]' WHERE {is_a_sheet}")
    where = sa.text("state = 'live' AND tables IS NOT NULL")
    op.create_index(
        "knowledge_documents_with_tables",
        "knowledge_documents",
        ["base_id", "name", "source"],
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_table(
        "knowledge_packs",
        sa.Column("document_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"], ["knowledge_documents.id"], name=op.f("knowledge_packs_document_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("document_id", "position", name=op.f("knowledge_packs_pk")),
    )
