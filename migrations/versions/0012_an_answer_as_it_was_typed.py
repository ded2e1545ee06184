"""An answer as it was typed."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("knowledge_documents", sa.Column("answer", sa.Text(), nullable=True))
