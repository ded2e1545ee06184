"""An action as it is stored. Whoever changes one holds the lock on its session's row."""

from collections.abc import Collection
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from engine.errors import NotFound
from engine.store.tables.actions import IS_OPEN, actions
from engine.store.tables.sessions import messages

Status = Literal["confirming", "approving", "running", "done", "failed", "unknown", "declined", "expired", "cancelled"]
OPEN: tuple[Status, ...] = ("confirming", "approving", "running")


class Action(Struct):
    id: str
    session_id: str
    source: str
    tool: str
    called_as: str
    """The model's name for the tool."""
    arguments: dict[str, Any]
    """Exactly what the tool gets."""
    own_arguments: dict[str, Any]
    """Those without the pins."""
    identity: dict[str, Any]
    """The verified values on which it was stored."""
    customer: str | None
    """The digest by which limits count."""
    reply_id: str
    step: int
    """The place in the history of the step that made the call."""
    created_at: float
    status: Status = "confirming"
    due_at: float = 0
    """When it expires or, once it has started, when its lease ends."""
    question: str | None = None
    confirmed_at: float | None = None
    decided_at: float | None = None
    decided_by: str | None = None
    """Who of the staff has approved or declined it."""
    started: bool = False
    """The call may have gone out."""
    cause: str | None = None
    """Why it waits for approval, or did not run."""
    result: str | None = None
    call_id: str = ""
    """Tells the call from the others of its step."""


COLUMNS = [actions.c[name] for name in Action.__struct_fields__]


def add(conn: Connection, action: Action) -> None:
    conn.execute(insert(actions), asdict(action))


def save(conn: Connection, action: Action) -> None:
    conn.execute(update(actions).where(actions.c.id == action.id), asdict(action))


def get(conn: Connection, action_id: str) -> Action:
    for action in _where(conn, actions.c.id == action_id):
        return action
    raise NotFound("not_found", "There is no such action.")


def open_in(conn: Connection, session_id: str) -> list[Action]:
    """The actions that wait or run, oldest first."""
    return _where(conn, actions.c.session_id == session_id, IS_OPEN)


def all_open(conn: Connection) -> list[Action]:
    return _where(conn, IS_OPEN)


def of_step(conn: Connection, session_id: str, step: int) -> list[Action]:
    return _where(conn, actions.c.session_id == session_id, actions.c.step == step)


def confirming_in(conn: Connection, session_id: str, reply_id: str | None = None) -> list[Action]:
    waiting = (each for each in open_in(conn, session_id) if each.status == "confirming")
    return [each for each in waiting if reply_id in (None, each.reply_id)]


def count_since_last_asked(conn: Connection, session_id: str) -> int:
    """The actions since the contact last wrote, or a prompt came that was no action's outcome."""
    asks = (messages.c.role == "user") | ((messages.c.role == "prompt") & messages.c.cue.is_(None))
    last = select(messages.c.seq).where(messages.c.session_id == session_id, asks).order_by(messages.c.seq.desc())
    since = actions.c.step > func.coalesce(last.limit(1).scalar_subquery(), 0)
    return conn.execute(select(func.count()).where(actions.c.session_id == session_id, since)).scalar_one()


def any_with(conn: Connection, session_id: str, *statuses: Status) -> bool:
    found = select(actions.c.id).where(actions.c.session_id == session_id, actions.c.status.in_(statuses))
    return conn.scalar(found.limit(1)) is not None


def erase_of_replies(conn: Connection, session_id: str, reply_ids: Collection[str]) -> set[str]:
    """Gives the ids. What they have used of a limit still counts."""
    made = conn.execute(select(actions.c.id, actions.c.reply_id).filter_by(session_id=session_id)).all()
    if gone := [{"which": each.id} for each in made if each.reply_id in reply_ids]:
        conn.execute(delete(actions).filter_by(id=bindparam("which")), gone)
    return {each["which"] for each in gone}


def _where(conn: Connection, *conditions: Any) -> list[Action]:
    rows = conn.execute(
        select(*COLUMNS).where(*conditions).order_by(actions.c.step, actions.c.created_at, actions.c.id)
    )
    return [Action(*row) for row in rows]
