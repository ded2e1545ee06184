"""Skills."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "skills",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("files", sa.Text(), nullable=False),
        sa.Column("left_out", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name=op.f("skills_agent_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("skills_pk")),
    )
    op.create_index(op.f("skills_name_ix"), "skills", ["name"], unique=False)
    op.create_table(
        "skill_files",
        sa.Column("skill_id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("skill_files_skill_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("skill_id", "path", name=op.f("skill_files_pk")),
    )
