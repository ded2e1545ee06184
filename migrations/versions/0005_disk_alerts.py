"""Alert targets that get every kind of the first release also get the alert about the disk."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

FIRST_KINDS = {"waiting", "follow_up", "channel", "budget", "canary"}


def upgrade() -> None:
    conn, table = op.get_bind(), sa.table("resources", sa.column("kind"), sa.column("name"), sa.column("config"))
    is_target = table.c.kind == "alert target"
    for name, stored in conn.execute(sa.select(table.c.name, table.c.config).where(is_target)).all():
        config = json.loads(stored)
        if set(config.get("kinds", ())) >= FIRST_KINDS:
            config["kinds"].append("disk")
            conn.execute(sa.update(table).where(is_target, table.c.name == name).values(config=json.dumps(config)))
