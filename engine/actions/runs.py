"""The transactions around an action's one call. A session's actions run one at a time, in the order of their calls."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from engine.actions import news, records, rules
from engine.actions.records import Action, Status
from engine.agents import Snapshot, snapshots
from engine.base.text import shorten
from engine.sessions import LEASE_SECONDS, Change, Locked, OriginOf, Session
from engine.store.tables import NOW
from engine.store.tables.actions import IS_OPEN, actions
from engine.store.tables.config import agents
from engine.store.tables.sessions import sessions
from engine.tools import Result, toolbox

LONGEST_KEPT_RESULT, LONGEST_CAUSE = 25_000, 200
"""In tokens."""
_AT_ONCE = 200
_DUE = (
    select(*actions.c["id", "session_id", "status", "started"])
    .where(IS_OPEN, actions.c.due_at <= NOW)
    .order_by(actions.c.due_at)
    .limit(_AT_ONCE)
)
_HAS_STARTED = IS_OPEN, actions.c.status == "running", actions.c.started


class Next(NamedTuple):
    action: Action
    session: Session
    snapshot: Snapshot


class Obstacle(NamedTuple):
    status: Status
    cause: str


class Due(NamedTuple):
    action_id: str
    session_id: str
    status: Status
    started: bool


def next_to_run(conn: Connection, session_id: str) -> Next | None:
    locked = Locked.by_id(conn, session_id)
    action, snapshot = _next(conn, session_id), locked.snapshot()
    return Next(action, locked.session, snapshot) if action and snapshot else None


def start(locked: Locked, planned: Next, obstacle: Obstacle | None, origin_of: OriginOf) -> bool:
    """Check the rule a last time, and take the lease. Tells whether the caller must now make the call."""
    action, snapshot = _next(locked.conn, locked.session.id), locked.snapshot()
    if not (action and snapshot and (action.id, snapshot.id) == (planned.action.id, planned.snapshot.id)):
        return False
    rules.apply(locked, action)
    if action.status == "running" and obstacle:
        rules.end(locked, action, *obstacle)
    if action.status != "running":
        news.tell(locked, action, origin_of(locked.conn, locked.session))
        return False
    action.started, action.due_at = True, locked.now + LEASE_SECONDS
    records.save(locked.conn, action)
    return True


def finish(conn: Connection, started: Action, result: Result, origin_of: OriginOf) -> Change:
    """A result that comes after the outcome was declared unknown is stored for the team, and changes nothing else."""
    locked, action = Locked.by_id(conn, started.session_id), records.get(conn, started.id)
    action.result = None if result.unknown else shorten(result.text, LONGEST_KEPT_RESULT)
    if action.status != "running":
        records.save(conn, action)
        return locked.change
    if result.unknown:
        rules.end(locked, action, "unknown", shorten(toolbox.why_unknown(result.text), LONGEST_CAUSE))
    else:
        rules.end(locked, action, "done" if result.has_taken_effect else "failed")
    news.tell(locked, action, origin_of(conn, locked.session))
    return locked.save()


def give_up(conn: Connection, due: Due, origin_of: OriginOf) -> Change:
    """The process that made the call has gone, so nobody knows its outcome."""
    locked, action = Locked.by_id(conn, due.session_id), records.get(conn, due.action_id)
    if action.status != "running" or action.due_at > locked.now:
        return locked.change
    rules.end(locked, action, "unknown", "The server was restarted while it ran.")
    news.tell(locked, action, origin_of(conn, locked.session))
    locked.change.action_may_run = True
    return locked.save()


def renew(conn: Connection, action_ids: Collection[str]) -> None:
    conn.execute(update(actions).where(*_HAS_STARTED, actions.c.id.in_(action_ids)).values(due_at=NOW + LEASE_SECONDS))


def expire_leases(conn: Connection) -> None:
    """For a process that starts alone: nobody else can be making a call."""
    conn.execute(update(actions).where(*_HAS_STARTED).values(due_at=0))


def due(conn: Connection) -> list[Due]:
    return [Due(*row) for row in conn.execute(_DUE)]


def perhaps_disallowed(conn: Connection) -> set[str]:
    """The sessions with an open action whose tool the live version, the canary or their own draft lacks."""
    versions = agents.c.live_snapshot_id, agents.c.canary_snapshot_id, sessions.c.pinned_snapshot_id
    query = select(*actions.c["session_id", "source", "tool"], *versions).where(IS_OPEN)
    return {
        session_id
        for session_id, source, tool, *ids in conn.execute(query.select_from(actions.join(sessions).join(agents))).all()
        if not all(snapshots.load(conn, each).draft.allows(source, tool) for each in ids if each)
    }


def _next(conn: Connection, session_id: str) -> Action | None:
    running = [each for each in records.open_in(conn, session_id) if each.status == "running"]
    return running[0] if running and not any(each.started for each in running) else None
