"""Cases and replays.

`source_session` has no foreign key, so that archiving a session leaves them in place. Erasure and retention reach
them through `engine.privacy.stores.replay`.
"""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text, text

from engine.store.tables import Json, metadata
from engine.store.tables.replay_shapes import Recording, Scene, Side, Verdict

IS_UNFINISHED = text("state IN ('waiting', 'running')")

cases = Table(
    "cases",
    metadata,
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("revision", Text, nullable=False),  # New with each change.
    Column("source_session", Text, index=True),
    Column("source_message", Text),
    Column("checked_draft", Text),  # The fingerprint of the draft that `verdicts` are about.
    Column("checked_in", Text),  # The replay that gave those verdicts.
    Column("verdicts", Json(list[Verdict])),
    Column("question", Text, nullable=False),
    Column("settings", Json(), nullable=False),
    Column("old", Json(Side)),
    Column("scene", Json(Scene)),  # Null for a written case.
)

replays = Table(
    "replays",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("snapshot_id", Text, nullable=False),
    Column("draft", Text, nullable=False),  # The draft's fingerprint.
    Column("author", Text, nullable=False),
    Column("stopped", Text),  # "cancelled" or "failed".
    Column("cause", Text),
    Column("created_at", Double, nullable=False),
)

replay_turns = Table(
    "replay_turns",
    metadata,
    Column("replay_id", ForeignKey("replays.id", ondelete="CASCADE"), primary_key=True),
    Column("place", Integer, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    Column("case_name", Text),
    Column("case_revision", Text),
    Column("source_session", Text, index=True),
    Column("source_message", Text),
    Column("running_in", Text, index=True),  # The id of its session, while it runs.
    Column("changed", Boolean),
    Column("diverged", Boolean),
    Column("failed", Boolean),
    Column("tokens", Integer),
    Column("cost", Double),
    Column("question", Text),
    Column("verdicts", Json(list[Verdict])),
    Column("old", Json(Side)),
    Column("new", Json(Side)),
    Column("recordings", Json(list[Recording])),  # Kept only while it runs.
    Index("replay_turns_unfinished_ix", "state", "place", sqlite_where=IS_UNFINISHED, postgresql_where=IS_UNFINISHED),
)
