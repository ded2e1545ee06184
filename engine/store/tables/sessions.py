"""Sessions and all that happens in them."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from engine.messages import (
    Address,
    Attachment,
    Circumstances,
    Cue,
    Entry,
    Outgoing,
    Parts,
    Pause,
    Question,
    Verification,
)
from engine.store.tables import Json, Serial, metadata

# Written out, since a partial index serves only a query that repeats its condition literally.
IS_OPEN = text("status IN ('running', 'queued', 'appended')")
IS_RUNNING = text("status = 'running'")
IS_UNSENT = text("status IN ('pending', 'sending')")
BY_CREDENTIALS = text("by_credentials")
HAS_FAILURE = text("failed_at IS NOT NULL")


def session_id(**options: Any) -> Column[str]:
    """The column by which a row belongs to a session, and goes with it."""
    return Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, **options)


def _where(condition: Any) -> dict[str, Any]:
    return {"sqlite_where": condition, "postgresql_where": condition}


sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", ForeignKey("agents.name", ondelete="CASCADE")),
    Column("channel", Text, nullable=False),
    Column("key", Text, nullable=False),  # What the channel calls this session.
    Column("user_id", Text),  # What the channel calls the contact; null in a group.
    Column("user_name", Text),
    Column("verified_user", Text),
    Column("is_group", Boolean, nullable=False),
    Column("language", Text),
    Column("address", Json(Address)),
    Column("budget", Text),  # The daily budget that its turns count towards.
    Column("pinned_snapshot_id", Text),  # Runs instead of the live snapshot. Never set for a channel.
    Column("with_staff", Boolean, nullable=False),
    Column("transferred", Boolean, nullable=False),  # The platform's own staff have it.
    Column("greeted", Boolean, nullable=False),
    Column("quiet_until", Double, nullable=False),
    Column("fence", Integer, nullable=False),
    Column("reply_id", Text),  # The lock: set while a turn runs.
    Column("stopping", Boolean, nullable=False),
    Column("waiting", Integer, nullable=False),
    Column("last_seq", Integer, nullable=False),
    Column("last_event", Integer, nullable=False),
    Column("last_refusal", Text),
    Column("cursor", Integer, nullable=False),  # The context begins after this place in the history.
    Column("unsure_tools", Json(dict[str, int | None]), nullable=False),
    Column("failed_after", Integer),
    Column("failed_at", Double),
    Column("again", Text),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("questions", Json(tuple[Question, ...])),
    Column("platform_user", Text),
    Column("verification", Json(Verification)),
    UniqueConstraint("agent", "channel", "key"),
    Index(None, "agent", "id"),
    Index("sessions_failed_ix", "failed_at", **_where(HAS_FAILURE)),
)

# What people said and were told. The rows of the roles "user" and "prompt" are the inbox, and hold the receipts.
messages = Table(
    "messages",
    metadata,
    Column("number", Serial, primary_key=True),
    session_id(),
    Column("seq", Integer, nullable=False),
    Column("id", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("attachments", Json(tuple[Attachment, ...])),
    Column("speaker", Text),
    Column("sender", Text),
    Column("address", Json(Address)),
    Column("dedupe", Text),
    Column("fingerprint", Text),
    Column("status", Text),
    Column("reason", Text),
    Column("reply_id", Text),
    Column("version", Integer),
    Column("first_event", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("circumstances", Json(Circumstances)),
    Column("parts", Json(Parts)),
    Column("cue", Json(Cue)),
    UniqueConstraint("session_id", "seq"),
    Index("messages_dedupe_uq", "dedupe", unique=True, **_where(text("dedupe IS NOT NULL"))),
    Index("messages_open_ix", "session_id", "seq", **_where(IS_OPEN)),
    Index("messages_sender_ix", "sender", "created_at", **_where(text("sender IS NOT NULL"))),
)

# What the model saw and did, in the order in which it saw it.
history = Table(
    "history",
    metadata,
    session_id(primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("entry", Json(Entry), nullable=False),
    Column("whole", Json()),  # A tool's result, where the entry holds only a part of it.
    sqlite_with_rowid=False,
)

summaries = Table(
    "summaries",
    metadata,
    session_id(primary_key=True),
    Column("text", Text, nullable=False),
)

# Committed events, for streams that resume. A message's text stands only in `messages`.
events = Table(
    "events",
    metadata,
    session_id(primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("data", Json(), nullable=False),
    Column("message_seq", Integer),
    sqlite_with_rowid=False,
)

turns = Table(
    "turns",
    metadata,
    session_id(primary_key=True),
    Column("fence", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("reply_id", Text, nullable=False),
    Column("snapshot_id", Text, nullable=False),
    Column("version", Integer),
    Column("status", Text, nullable=False),
    Column("cause", Text),  # For the operator only.
    Column("first_seq", Integer, nullable=False),  # All of the turn's history lies after this place.
    Column("crashes", Integer, nullable=False),
    Column("lease_until", Double, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("tool_calls", Integer, nullable=False),
    Column("tool_errors", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("prompt_tokens", BigInteger, nullable=False),
    Column("completion_tokens", BigInteger, nullable=False),
    Column("unreported_tokens", BigInteger, nullable=False),
    Column("cost", Double, nullable=False, server_default="0"),
    Column("first_token_ms", Integer),
    Column("cache_read_tokens", BigInteger, nullable=False, server_default="0"),
    Column("cache_write_tokens", BigInteger, nullable=False, server_default="0"),
    Column("started_at", Double, nullable=False),
    Index("turns_one_running_uq", "session_id", unique=True, **_where(IS_RUNNING)),
    sqlite_with_rowid=False,
)

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    session_id(),
    Column("channel", Text, nullable=False),
    Column("message_id", Text, nullable=False),
    Column("from_bot", Boolean, nullable=False),  # A reply, as against a notice or a staff message.
    Column("address", Json(Address), nullable=False),
    Column("outgoing", Json(Outgoing)),  # Dropped once sent.
    Column("status", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False),
    Column("attempt", Integer, nullable=False),  # Counts up with each claim, and so fences the sender.
    Column("failures", Integer, nullable=False),  # Failed attempts at the current part.
    Column("unknowns", Integer, nullable=False),  # Attempts at the current part that broke off.
    Column("unsure", Boolean, nullable=False),  # The current part may have arrived.
    Column("resent", Boolean, nullable=False),
    Column("error", Text),
    Column("by_credentials", Boolean, nullable=False),  # It failed, and is tried again when its channel is saved.
    Column("due_at", Double, nullable=False),  # The next attempt or, while sending, the end of the lease.
    Column("created_at", Double, nullable=False),
    Index(None, "session_id", "message_id"),
    Index("outbox_unsent_ix", "session_id", "number", **_where(IS_UNSENT)),
    Index("outbox_by_credentials_ix", "channel", **_where(BY_CREDENTIALS)),
)

# The dedupe record of signals.
signals = Table(
    "signals",
    metadata,
    Column("dedupe", Text, primary_key=True),
    session_id(index=True),
)

previews = Table(
    "previews",
    metadata,
    session_id(primary_key=True),
    Column("reply_id", Text, nullable=False),
    Column("state", Json()),
)


# A turn that holds its session's lock, but that no process runs until the person acts.
pauses = Table(
    "pauses",
    metadata,
    session_id(primary_key=True),
    Column("pause", Json(Pause), nullable=False),
)
