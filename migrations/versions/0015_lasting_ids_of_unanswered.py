"""Lasting ids of unanswered questions."""

from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("unanswered", recreate="always", table_kwargs={"sqlite_autoincrement": True}):
            pass
