"""What the desk shows. It is read from the database, so it is the same on every replica."""

from typing import Any

from msgspec import Struct
from sqlalchemy import BigInteger, Connection, Integer, func, literal_column, select, true

from engine.actions import ActionView, WaitingAction, for_staff
from engine.base.units import DAY
from engine.contacts import ListedKeyEvent, key_events
from engine.contacts.key_events import IS_FOLLOW_UP, IS_UNRESOLVED
from engine.desk import failures, follow_ups, handoff_records, notes
from engine.desk.failures import Failure
from engine.desk.handoff_records import Handoff, Outcome, Reason
from engine.desk.notes import Note
from engine.sessions import transcript
from engine.store.tables import NOW
from engine.store.tables import contacts as tables
from engine.store.tables.desk import IS_UNSETTLED, handoffs
from engine.store.tables.sessions import messages, sessions

MOST_SHOWN = 200
_PREVIEW_CHARACTERS = 200


class Waiting(Struct):
    id: str
    """The session's."""
    agent: str
    channel: str
    key: str
    user_id: str | None
    user_name: str | None
    updated_at: float
    transferred: bool
    """It is in the queue of LiveChat or a help desk."""
    last_role: str | None
    last_text: str | None
    """The beginning of the last message, not counting notices."""
    handoff: Handoff


class Overview(Struct):
    sessions: list[Waiting]
    """Those with the staff. The unclaimed come first, and of those the one that has waited longest."""
    follow_ups: list[ListedKeyEvent]
    """Unresolved. The one with the latest news comes first."""
    failures: list[Failure]
    """Where the contact has had no answer since a turn failed, newest first."""
    failures_total: int
    actions: list[WaitingAction]
    """Those that wait for approval, oldest first, and then the unknown outcomes that nobody has checked."""
    actions_total: int


class Standing(Struct):
    with_staff: bool
    handoff: Handoff | None
    notes: list[Note]
    has_follow_up: bool
    failure: Failure | None
    state: str
    """It differs whenever the session has changed hands. An action that names it is refused once it does."""
    erased_messages: int
    """In a group: how many were written by people who have been erased since."""
    actions: list[ActionView]
    """Those that wait for approval, or whose unknown outcome nobody has checked. Oldest first."""


class Count(Struct):
    day: int
    """Days since the epoch, in UTC."""
    agent: str
    version: int | None
    channel: str
    reason: Reason
    outcome: Outcome | None
    handoffs: int
    mean_wait_seconds: float | None
    """Until a person came, of those to which one did."""


def read(conn: Connection) -> Overview:
    said = messages.alias()
    last_seq = select(said.c.seq).where(said.c.session_id == sessions.c.id, said.c.role.not_in(("notice", "prompt")))
    is_last = messages.c.seq == last_seq.order_by(said.c.seq.desc()).limit(1).correlate(sessions).scalar_subquery()
    shown: list[Any] = [sessions.c[name] for name in Waiting.__struct_fields__ if name in sessions.c]
    shown += [messages.c.role, func.substr(messages.c.text, 1, _PREVIEW_CHARACTERS)]
    # What a platform's own staff look after is not ours to show.
    is_ours = ~sessions.c.transferred | handoffs.c.deadline.is_not(None) | handoffs.c.holder_id.is_not(None)
    rows = conn.execute(
        select(*shown, *handoff_records.COLUMNS)
        .select_from(handoffs.join(sessions).outerjoin(messages, (messages.c.session_id == sessions.c.id) & is_last))
        .where(IS_UNSETTLED, is_ours)
        .order_by(handoffs.c.holder_id.is_not(None), handoffs.c.asked_at)
        .limit(MOST_SHOWN)
    )
    waiting = [Waiting(*row[: len(shown)], handoff=Handoff(*row[len(shown) :])) for row in rows]  # type: ignore[misc]
    is_follow_up = IS_FOLLOW_UP, IS_UNRESOLVED, ~tables.contacts.c.is_trial
    owed = key_events.listed(conn, *is_follow_up, latest=tables.key_events.c.updated_at, limit=MOST_SHOWN)
    failed = failures.latest(conn)
    return Overview(waiting, owed, failed.failures, failed.total, *for_staff.oldest(conn, MOST_SHOWN))


def standing(conn: Connection, session_id: str) -> Standing:
    session = transcript.session(conn, session_id)
    handoff, written = handoff_records.unsettled(conn, session_id), notes.of_session(conn, session_id)
    has_follow_up = follow_ups.unresolved(conn, session_id) is not None
    failure, state = failures.of_session(conn, session_id), handoff_records.state(session, handoff)
    nameless = select(func.count()).select_from(messages).filter_by(session_id=session_id, role="user")
    nameless = nameless.filter_by(sender=None, speaker=None)
    erased = conn.execute(nameless).scalar_one() if session.is_group else 0
    actions = for_staff.of_session(conn, session_id)
    return Standing(session.with_staff, handoff, written, has_follow_up, failure, state, erased, actions)


def counts(conn: Connection, agent: str | None, days: int) -> list[Count]:
    columns = handoffs.c
    seconds = columns.asked_at if conn.dialect.name == "sqlite" else func.floor(columns.asked_at)
    day = (seconds.cast(BigInteger) // literal_column(str(DAY), Integer)).label("day")
    groups = (day, columns.agent, columns.version, columns.channel, columns.reason, columns.outcome)
    first_day = conn.execute(select(NOW)).scalar_one() // DAY - days + 1
    query = select(*groups, func.count(), func.avg(columns.came_at - columns.asked_at))
    query = query.where(columns.asked_at >= first_day * DAY, columns.agent == agent if agent else true())
    return [Count(*row) for row in conn.execute(query.group_by(*groups).order_by(*groups))]
