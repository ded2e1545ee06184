"""For developers: write the migration that takes the schema to what `engine.store.tables` declares.

python -m migrations.generate "add the notes table"
"""

import re
import subprocess
import sys
from typing import Any, Literal

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine

from engine.store.migrate import FOLDER, migrate, revisions
from engine.store.tables import Json, is_declared, whole_schema

TEMPLATE = '''"""{title}."""

import sqlalchemy as sa
from alembic import op

revision = {revision!r}
down_revision = {previous!r}


def upgrade() -> None:
    {operations}
'''


def _render(kind: str, item: Any, context: Any) -> str | Literal[False]:
    """A migration must not depend on the application's types, which change."""
    return "sa.Text()" if kind == "type" and isinstance(item, Json) else False


def main(title: str) -> None:
    with create_engine("sqlite://").begin() as conn:
        migrate(conn)
        context = MigrationContext.configure(conn, opts={"include_name": is_declared})
        changes = produce_migrations(context, whole_schema()).upgrade_ops
    if not changes or changes.is_empty():
        sys.exit("The migrations already match the tables.")
    code = render_python_code(changes, render_item=_render, migration_context=context)
    previous = max(revisions(), default=None)
    revision = f"{int(previous or 0) + 1:04}"
    path = FOLDER / "versions" / f"{revision}_{re.sub('[^a-z0-9]+', '_', title.lower())}.py"
    operations = re.sub("# ###.*###", "", code).strip()
    path.write_text(
        TEMPLATE.format(title=title.capitalize(), revision=revision, previous=previous, operations=operations)
    )
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)
    print(path)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
