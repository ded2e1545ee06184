"""Starting, reading and ending replays. `engine.replay.runner` runs their turns."""

from typing import Any, Literal, get_args

from msgspec import Struct
from sqlalchemy import Connection, Row, delete, exists, func, insert, select, true, update

from engine.agents import Publisher, snapshots
from engine.base.ids import new_id
from engine.errors import Conflict, NotFound, TooMany
from engine.replay import cases
from engine.replay.selection import Chosen
from engine.store.tables import NOW
from engine.store.tables.replay import IS_UNFINISHED, replay_turns, replays
from engine.store.tables.replay_shapes import Side, Verdict

KEPT = 20
MOST_RUNNING = 5

Mark = Literal["changed", "diverged", "failed"]


class Replay(Struct):
    id: str
    agent: str
    author: str
    created_at: float
    state: Literal["running", "done", "cancelled", "failed"]
    cause: str | None
    is_current: bool
    """The draft is still the one that it ran."""
    turns: int
    cases: int
    """How many of the turns are cases."""
    done: int
    changed: int
    """Turns whose text or tool calls differ from the old ones."""
    diverged: int
    """Turns with a call that had no recording."""
    failed: int
    """Turns that did not finish, or missed an expectation."""
    tokens: int
    """Like the cost, without those of judges."""
    cost: float


class Compared(Struct):
    place: int
    case_name: str | None
    source_session: str | None
    question: str
    old: Side | None
    """None for a written case, and for a message that got no turn."""
    new: Side
    verdicts: list[Verdict]
    changed: bool
    diverged: bool
    failed: bool


def create(conn: Connection, publisher: Publisher, agent: str, chosen: list[Chosen], author: str) -> Replay:
    if not chosen:
        raise Conflict("nothing_to_replay", f"The agent {agent!r} has no such turns or cases that can be run.")
    body = publisher.runnable(conn, agent)
    running = exists().where(replay_turns.c.replay_id == replays.c.id, IS_UNFINISHED)
    ids = select(replays.c.id).filter_by(agent=agent).order_by(replays.c.id.desc())
    if len(conn.scalars(ids.where(running)).all()) >= MOST_RUNNING:
        raise TooMany("too_many_replays", f"{MOST_RUNNING} replays are running. Wait, or cancel one.", retry_after=10)
    cases.hold_sessions(conn, [each.source_session for each in chosen if each.source_session])
    conn.execute(delete(replays).where(replays.c.id.in_(conn.scalars(ids.offset(KEPT - 1)).all()), ~running))
    replay_id, snapshot_id = new_id("rpl"), snapshots.save_unpublished(conn, agent, body)
    row = {"id": replay_id, "agent": agent, "snapshot_id": snapshot_id, "draft": body.fingerprint()}
    conn.execute(insert(replays).values(**row, author=author, created_at=NOW))
    names = ("case_name", "source_session", "source_message")
    rows = [{"place": place, **{name: getattr(each, name) for name in names}} for place, each in enumerate(chosen)]
    conn.execute(insert(replay_turns).values(replay_id=replay_id, state="waiting"), rows)
    return get(conn, publisher, replay_id)


def stop(conn: Connection, replay_id: str, why: Literal["cancelled", "failed"], cause: str | None = None) -> list[str]:
    """Finished turns stay. Gives the sessions of those that still run."""
    _require(conn, replay_id)
    own = replay_turns.c.replay_id == replay_id
    if conn.scalar(select(exists().where(own, IS_UNFINISHED))):
        conn.execute(update(replays).filter_by(id=replay_id, stopped=None).values(stopped=why, cause=cause))
        conn.execute(update(replay_turns).where(own).filter_by(state="waiting").values(state="dropped"))
    return list(conn.scalars(select(replay_turns.c.running_in).where(own).filter_by(state="running")))


def get(conn: Connection, publisher: Publisher, replay_id: str) -> Replay:
    row = _require(conn, replay_id)
    return _describe(conn, row, _current(conn, publisher, row.agent))


def of_agent(conn: Connection, publisher: Publisher, agent: str) -> list[Replay]:
    """The agent's replays, newest first."""
    current = _current(conn, publisher, agent)
    rows = conn.execute(select(replays).filter_by(agent=agent).order_by(replays.c.id.desc())).all()
    return [_describe(conn, row, current) for row in rows]


def compared(
    conn: Connection, replay_id: str, only: Mark | None, case: str | None, offset: int, limit: int
) -> list[Compared]:
    """The finished turns."""
    _require(conn, replay_id)
    query = select(*(replay_turns.c[name] for name in Compared.__struct_fields__))
    query = query.filter_by(replay_id=replay_id, state="done").where(replay_turns.c[only] if only else true())
    query = query.filter_by(case_name=case) if case else query
    return [Compared(*row) for row in conn.execute(query.order_by(replay_turns.c.place).offset(offset).limit(limit))]


def _require(conn: Connection, replay_id: str) -> Row[Any]:
    if row := conn.execute(select(replays).filter_by(id=replay_id)).first():
        return row
    raise NotFound("not_found", f"There is no such replay. An agent's latest {KEPT} are kept.")


def _current(conn: Connection, publisher: Publisher, agent: str) -> str:
    return publisher.freeze(conn, agent)[0].fingerprint()


def _describe(conn: Connection, row: Row[Any], current: str) -> Replay:
    columns = replay_turns.c
    query = select(
        func.count().filter(columns.state.in_(("waiting", "running"))).label("unfinished"),
        func.count().label("turns"),
        func.count(columns.case_name).label("cases"),
        func.count().filter(columns.state == "done").label("done"),
        *(func.count().filter(columns[mark]).label(mark) for mark in get_args(Mark)),
        func.coalesce(func.sum(columns.tokens), 0).label("tokens"),
        func.coalesce(func.sum(columns.cost), 0.0).label("cost"),
    )
    figures = conn.execute(query.where(columns.replay_id == row.id)).one()._asdict()
    figures["cost"] = round(figures["cost"], 9)
    unfinished = figures.pop("unfinished")
    state: Any = row.stopped or ("running" if unfinished else "done")
    return Replay(row.id, row.agent, row.author, row.created_at, state, row.cause, row.draft == current, **figures)
