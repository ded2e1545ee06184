"""Sessions whose contact has had no answer since a turn failed, and having the agent answer them again."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select, update

from engine.base.ids import CLOSED_MARK
from engine.contacts import identities
from engine.desk import follow_ups
from engine.errors import Conflict, Problem
from engine.messages import built_in_channels, shown
from engine.sessions import Change, Locked, OriginOf, Work, failed_turns, prompts, refusals
from engine.sessions.failed_turns import HAS_FAILED
from engine.store import Alert, alerts, one_at_a_time
from engine.store.tables.sessions import HAS_FAILURE, messages, sessions, turns

MOST_SHOWN = 200
_PREVIEW_CHARACTERS = 200
_QUEUED = "queued"

_OBSTACLES = {
    "with_staff": "The staff have this session. Answer it yourself, or hand it back first.",
    "session_closed": "The contact has begun a new session since.",
    "one_off": "It was a one-off request, whose caller cannot be reached any more.",
    "channel_gone": "Its channel has been deleted, or serves another agent.",
    "budget_spent": "The token budget for the day was spent.",
    "monthly_budget_spent": "The agent's budget for the month was spent.",
}
_IN_THE_WAY: dict[str, ColumnElement[bool]] = {
    "with_staff": sessions.c.with_staff,
    "session_closed": sessions.c.key.contains(CLOSED_MARK, autoescape=True),
    "one_off": sessions.c.channel == built_in_channels.COMPLETIONS,
}
"""The obstacles that a session's own row shows."""


class Failure(Struct):
    id: str
    """The session's."""
    agent: str
    channel: str
    key: str
    user_id: str | None
    user_name: str | None
    failed_at: float
    """Of the latest attempt."""
    text: str
    """The beginning of the last message that failed."""
    cause: str | None
    state: Literal["open", "queued", "running", "blocked"]
    """A `blocked` one cannot be answered again as it is."""
    obstacle: str | None
    """What blocks it, or why it was passed over when its turn in the queue came."""


class Failures(Struct):
    failures: list[Failure]
    """The latest 200, newest first."""
    total: int


class Queued(Struct):
    queued: int
    skipped: int
    """Those that are blocked, running or queued already."""


def after_turn(locked: Locked, work: Work, status: str) -> None:
    """Record or settle a failure.

    Called for a turn that has failed, and for any turn in a session that has a failure. Telling an action's outcome
    answers no earlier message, and where that fails, a notice has told it.
    """
    session = locked.session
    is_again = session.again == work.reply_id
    given = [entry for entry in work.history if entry.reply_id == work.reply_id and entry.role in ("user", "prompt")]
    if status not in ("failed", "refused"):
        if is_again and status != "stopped":
            follow_ups.after_late_answer(locked)
        contact_wrote = any(entry.role == "user" for entry in given)
        if is_again or (contact_wrote and not failed_turns.were_passed_over(locked)):
            session.settle_failure()
    elif session.agent and not identities.is_trial(session) and not prompts.notices_suffice(given):
        if status == "failed" and not is_again:
            follow_ups.after_failure(locked, work.snapshot, "failed")
        if session.failed_after is None:
            session.failed_after = work.first_seq
        session.failed_at, session.again = locked.now, None
        _alert(locked)


def answer_again(conn: Connection, session_id: str, origin_of: OriginOf) -> Change:
    locked = Locked.by_id(conn, session_id)
    if problem := _begin(locked, origin_of):
        raise problem
    return locked.save()


def queue(conn: Connection, since: float, agent: str | None) -> Queued:
    """The queue is a column, so that it outlasts a restart and any replica can work it off."""
    one_at_a_time(conn, "failures")
    chosen = _chosen(since, agent)
    total = _count(conn, chosen)
    free = sessions.c.reply_id.is_(None), sessions.c.again.is_distinct_from(_QUEUED)
    unblocked = (~obstacle for obstacle in _IN_THE_WAY.values())
    count = conn.execute(update(sessions).where(*chosen, *free, *unblocked).values(again=_QUEUED)).rowcount
    return Queued(count, max(total - count, 0))


def next_queued(conn: Connection, limit: int) -> list[str]:
    """The next sessions to be answered again. Who has waited longest comes first."""
    query = select(sessions.c.id).where(HAS_FAILURE, sessions.c.again == _QUEUED, sessions.c.reply_id.is_(None))
    return list(conn.scalars(query.order_by(sessions.c.failed_at).limit(limit)))


def answer_queued(conn: Connection, session_id: str, origin_of: OriginOf) -> Change:
    locked = Locked.by_id(conn, session_id)
    if locked.session.again != _QUEUED or locked.session.reply_id:
        return locked.change
    if problem := _begin(locked, origin_of):
        locked.session.again = problem.code if problem.code in _OBSTACLES.keys() - _IN_THE_WAY.keys() else None
    return locked.save()


def dismiss(conn: Connection, since: float, agent: str | None) -> int:
    """Take failures off the desk, and give their number. A session in which a turn runs is left to that turn."""
    one_at_a_time(conn, "failures")
    idle = update(sessions).where(*_chosen(since, agent), sessions.c.reply_id.is_(None))
    return conn.execute(idle.values(failed_after=None, failed_at=None, again=None)).rowcount


def latest(conn: Connection, since: float = 0, agent: str | None = None) -> Failures:
    chosen = _chosen(since, agent)
    found = _where(conn, *chosen)
    return Failures(found, len(found) if len(found) < MOST_SHOWN else _count(conn, chosen))


def of_session(conn: Connection, session_id: str) -> Failure | None:
    return next(iter(_where(conn, HAS_FAILURE, sessions.c.id == session_id)), None)


def _begin(locked: Locked, origin_of: OriginOf) -> Problem | None:
    conn, session, snapshot = locked.conn, locked.session, locked.snapshot()
    if session.failed_after is None or not snapshot or not (failed := failed_turns.messages_of(locked)):
        return Conflict("nothing_failed", "No failed message waits here. It may have been answered since.")
    if session.reply_id:
        return Conflict("turn_running", "The agent is answering in this session already.")
    row = conn.execute(select(*_obstacle_columns()).where(sessions.c.id == session.id)).one()
    if code := _obstacle(row):
        return Conflict(code, _OBSTACLES[code])
    if not (origin := origin_of(conn, session)):
        return Conflict("channel_gone", _OBSTACLES["channel_gone"])
    if spent := refusals.budget_spent(locked, origin):
        return spent
    failed_turns.begin_again(locked, snapshot, failed)
    return None


def _alert(locked: Locked) -> None:
    """An outage fails many turns on all of an agent's channels, and the team needs to hear of it once."""
    session, quiet = locked.session, follow_ups.ALERT_QUIET_SECONDS
    text = (
        f"The agent {session.agent} could not answer a contact on {session.channel}. "
        f"Its further failures in the next {quiet // 60} minutes show only on the desk."
    )
    alert = Alert("follow_up", text, f"/desk/{session.id}", session.agent, session.channel, session.id)
    alerts.sound(locked.conn, f"failed:{session.agent}", alert, quiet)


def _chosen(since: float, agent: str | None) -> list[Any]:
    return [HAS_FAILURE, sessions.c.failed_at >= since, *([sessions.c.agent == agent] if agent else [])]


def _count(conn: Connection, conditions: list[Any]) -> int:
    return conn.execute(select(func.count()).select_from(sessions).where(*conditions)).scalar_one()


def _where(conn: Connection, *conditions: Any) -> list[Failure]:
    last = select(messages.c.seq).where(messages.c.session_id == sessions.c.id, HAS_FAILED)
    last_seq = last.order_by(messages.c.seq.desc()).limit(1).correlate(sessions).scalar_subquery()
    ended = turns.c.session_id == sessions.c.id, turns.c.kind == "reply", turns.c.status.in_(("failed", "refused"))
    cause = select(turns.c.cause).where(*ended).order_by(turns.c.fence.desc()).limit(1).scalar_subquery()
    said = messages.alias()
    query = select(
        *sessions.c["id", "agent", "channel", "key", "user_id", "user_name", "failed_at", "reply_id", "again"],
        func.substr(said.c.text, 1, _PREVIEW_CHARACTERS).label("text"),
        said.c.attachments,
        cause.label("cause"),
        *_obstacle_columns(),
    ).join_from(sessions, said, (said.c.session_id == sessions.c.id) & (said.c.seq == last_seq))
    rows = conn.execute(query.where(*conditions).order_by(sessions.c.failed_at.desc()).limit(MOST_SHOWN))
    return [_failure(row) for row in rows]


def _failure(row: Any) -> Failure:
    code = _obstacle(row)
    state: Any = "running" if row.reply_id else "blocked" if code else "queued" if row.again == _QUEUED else "open"
    text = row.text or ", ".join(each.name for each in shown(row.attachments))
    about = row.id, row.agent, row.channel, row.key, row.user_id, row.user_name, row.failed_at
    return Failure(*about, text, row.cause, state, _OBSTACLES.get(code or row.again))


def _obstacle_columns() -> list[ColumnElement[bool]]:
    return [obstacle.label(code) for code, obstacle in _IN_THE_WAY.items()]


def _obstacle(row: Any) -> str | None:
    return next((code for code in _IN_THE_WAY if getattr(row, code)), None)
