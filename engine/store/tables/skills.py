"""Skills and their reference files."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Table, Text

from engine.store.tables import Json, metadata

skills = Table(
    "skills",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of the other columns, so an id never names other content.
    Column("scope", Text, nullable=False),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE")),  # Set for a private skill.
    Column("name", Text, nullable=False, index=True),
    Column("is_current", Boolean, nullable=False),  # A private skill's older forms stay for the snapshots with them.
    Column("description", Text, nullable=False),
    Column("instructions", Text, nullable=False),
    Column("files", Json(list[str]), nullable=False),
    Column("left_out", Json(list[str]), nullable=False),
    Column("updated_at", Double, nullable=False),
)

skill_files = Table(
    "skill_files",
    metadata,
    Column("skill_id", ForeignKey("skills.id", ondelete="CASCADE"), primary_key=True),
    Column("path", Text, primary_key=True),
    Column("text", Text, nullable=False),
)
