"""How far each channel has caught up with its platform, and what its sessions already hold."""

from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import Connection, Table, delete, select, update

from engine.base.units import DAY
from engine.messages import Origin, parts_as_text
from engine.sessions import transcript
from engine.sessions.inbox import dedupe_digest
from engine.sessions.work import Session
from engine.store import upsert
from engine.store.tables import NOW
from engine.store.tables.archives import archived_deliveries
from engine.store.tables.channels import catch_ups, erased_deliveries
from engine.store.tables.config import resources
from engine.store.tables.sessions import IS_UNSENT, messages, outbox, sessions, signals

OVERLAP_SECONDS = 60
"""Each round reads so far into the last, since the platform's clock is not ours."""
RECENT_SECONDS = 7 * DAY


class Gap(Struct, frozen=True):
    """The time in which deliveries may have been missed. It ends now."""

    since: float
    """A conversation in which nothing has happened since then need not be read."""
    earliest: float
    """What was written before this must be left out: the channel was not connected, or it is over a day ago."""


class Round(Struct, frozen=True):
    gap: Gap
    began_at: float
    sending: frozenset[str]
    """The sessions that had something on its way to the platform then, which may be a handoff."""

    def is_behind(self, session: Session) -> bool:
        """Whether what this round reads on the platform may be older than what has happened in the session."""
        return session.id in self.sending or session.updated_at >= self.began_at


class Standing(Struct, frozen=True):
    """What we hold of the things that a platform's record of a conversation names."""

    session: Session | None
    seen: set[str]
    erased: set[str]
    sent: set[str]
    """The ids of those outgoing messages that are this session's."""


def ask_for_all(conn: Connection) -> None:
    _enrol(conn)
    conn.execute(update(catch_ups).values(tried_at=0))


def ask(conn: Connection, channel: str) -> None:
    _enrol(conn, channel)
    conn.execute(update(catch_ups).filter_by(channel=channel).values(tried_at=0))


def forget(conn: Connection, channel: str) -> None:
    conn.execute(delete(catch_ups).filter_by(channel=channel))


def seconds_until_due(conn: Connection, channel: str, interval: float) -> float:
    _enrol(conn, channel)
    wait: float | None = conn.scalar(
        select(catch_ups.c.tried_at + interval - NOW).where(catch_ups.c.channel == channel)
    )
    return interval if wait is None else wait


def begin(conn: Connection, channel: str, interval: float) -> Round | None:
    """Begin a round of catching up, or give None if another replica has just made one."""
    due = update(catch_ups).where(catch_ups.c.channel == channel, catch_ups.c.tried_at + interval <= NOW)
    if not (row := conn.execute(due.values(tried_at=NOW).returning(catch_ups)).first()):
        return None
    earliest = max(row.connected_at, row.tried_at - DAY)
    sending = frozenset(conn.scalars(select(outbox.c.session_id).where(IS_UNSENT, outbox.c.channel == channel)))
    return Round(Gap(max(row.caught_up_to - OVERLAP_SECONDS, earliest), earliest), row.tried_at, sending)


def finish(conn: Connection, channel: str, began_at: float) -> None:
    """A round that was asked for meanwhile stays due."""
    its_row = update(catch_ups).filter_by(channel=channel)
    conn.execute(its_row.values(caught_up_to=began_at))
    conn.execute(its_row.where(catch_ups.c.tried_at > 0).values(tried_at=NOW))


def standing(conn: Connection, origin: Origin, key: str, dedupes: Collection[str], sent: Collection[str]) -> Standing:
    by_digest = {dedupe_digest(origin, dedupe): dedupe for dedupe in dedupes}

    def found_in(*tables: Table) -> set[str]:
        queries = (select(table.c.dedupe).where(table.c.dedupe.in_(by_digest)) for table in tables)
        return {by_digest[each] for query in queries for each in conn.scalars(query)}

    session = transcript.find_session(conn, origin.agent, origin.channel, key)
    ours = select(outbox.c.message_id).where(outbox.c.message_id.in_(sent))
    seen = found_in(messages, signals, archived_deliveries)
    own = set(conn.scalars(ours.where(outbox.c.session_id == session.id))) if session else set()
    return Standing(session, seen, found_in(erased_deliveries) - seen, own)


def recent_sessions(conn: Connection, origin: Origin) -> dict[str, float]:
    """When each of the channel's recent sessions began, by key. The one that was used last comes first."""
    here = sessions.c.agent == origin.agent, sessions.c.channel == origin.channel
    still_open = ~sessions.c.key.contains("#closed_", autoescape=True)
    query = select(sessions.c.key, sessions.c.created_at).where(*here, still_open)
    rows = conn.execute(
        query.where(sessions.c.updated_at > NOW - RECENT_SECONDS).order_by(sessions.c.updated_at.desc())
    )
    return {row.key: row.created_at for row in rows}


def last_sent(conn: Connection, origin: Origin, key: str, limit: int) -> list[str]:
    """The texts of a session's latest messages that went through the outbox, with their parts as text."""
    if not (session := transcript.find_session(conn, origin.agent, origin.channel, key)):
        return []
    was_sent = select(outbox.c.number).filter_by(session_id=session.id, message_id=messages.c.id).exists()
    query = select(messages.c.text, messages.c.parts).where(messages.c.session_id == session.id, was_sent)
    return [parts_as_text.of_stored(*row) for row in conn.execute(query.order_by(messages.c.seq.desc()).limit(limit))]


def _enrol(conn: Connection, channel: str | None = None) -> None:
    """A channel without a row counts as connected when it was last saved."""
    saved_at = resources.c.updated_at
    channels = select(resources.c.name, saved_at, saved_at.label("to"), saved_at.label("tried")).filter_by(
        kind="channel"
    )
    channels = channels.where(resources.c.name == channel) if channel else channels
    conn.execute(upsert(conn, catch_ups).from_select(catch_ups.c.keys(), channels).on_conflict_do_nothing())
