"""What is kept for a channel outside its sessions."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from engine.store.tables import Serial, metadata

catch_ups = Table(
    "catch_ups",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("connected_at", Double, nullable=False),
    Column("caught_up_to", Double, nullable=False),  # When the last complete catch-up began.
    Column("tried_at", Double, nullable=False),  # When a catch-up last began or ended; 0 if one was asked for.
)

# What keeps a channel from working, as any replica last found it.
channel_problems = Table(
    "channel_problems",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("settings", Text, primary_key=True),  # A keyed hash of the settings under which it was found.
    Column("source", Text, primary_key=True),
    Column("problem", Text, nullable=False),
)

# The dedupe records of what was deleted, so that a platform cannot bring it back.
erased_deliveries = Table(
    "erased_deliveries",
    metadata,
    Column("dedupe", Text, primary_key=True),
    Column("erased_at", Double, nullable=False, index=True),
)

# Messages that count only if another of their bundle is addressed to the bot, such as the items of a group's album.
held_messages = Table(
    "held_messages",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("bundle", Text, nullable=False, index=True),
    Column("sender", Text),
    Column("is_addressed", Boolean, nullable=False),
    Column("inbound", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)
