"""One table for what is used of quotas and of daily budgets."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "quotas",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("writer", sa.Integer(), nullable=False),
        sa.Column("used", sa.BigInteger(), nullable=False),
        sa.Column("renews_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name", "writer", name=op.f("quotas_pk")),
        sqlite_with_rowid=False,
    )
    into = "INSERT INTO quotas (name, writer, used, renews_at)"
    op.execute(f"{into} SELECT name, 0, used, renews_at FROM allowances")
    name = "'tokens:' || CAST(day AS TEXT) || ':' || budget"
    op.execute(f"{into} SELECT {name}, writer, tokens, (day + 2) * 86400.0 FROM spending")
    op.drop_table("allowances")
    op.drop_table("spending")
