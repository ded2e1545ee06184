"""The actions that need the staff: those that wait for approval, and unknown outcomes that nobody has checked."""

from msgspec import Struct
from sqlalchemy import Connection, func, select, update

from engine.actions import listing
from engine.actions.listing import ActionView
from engine.actions.records import Status
from engine.errors import Conflict
from engine.messages import built_in_channels
from engine.store.tables.actions import actions
from engine.store.tables.sessions import sessions

_IS_UNCHECKED = (actions.c.status == "unknown") & actions.c.checked_by.is_(None)
_NEEDS_STAFF = (actions.c.status == "approving") | _IS_UNCHECKED


class WaitingAction(Struct):
    id: str
    session_id: str
    tool: str
    status: Status
    cause: str | None
    created_at: float
    agent: str
    channel: str
    key: str
    user_id: str | None
    user_name: str | None


def oldest(conn: Connection, limit: int) -> tuple[list[WaitingAction], int]:
    """Those of real contacts, and how many there are in all."""
    columns = (actions.c[name] if name in actions.c else sessions.c[name] for name in WaitingAction.__struct_fields__)
    query = select(*columns, func.count().over()).join_from(actions, sessions)
    query = query.where(_NEEDS_STAFF, sessions.c.channel.not_in(built_in_channels.TRIALS))
    rows = conn.execute(query.order_by(actions.c.status, actions.c.created_at, actions.c.id).limit(limit)).all()
    return [WaitingAction(*row[:-1]) for row in rows], rows[0][-1] if rows else 0


def of_session(conn: Connection, session_id: str) -> list[ActionView]:
    return listing.of_session(conn, session_id, _NEEDS_STAFF)


def mark_checked(conn: Connection, action_id: str, by: str) -> None:
    """It leaves the desk. It stays unknown, and so still counts towards limits."""
    if not conn.execute(update(actions).where(actions.c.id == action_id, _IS_UNCHECKED).values(checked_by=by)).rowcount:
        action = listing.one(conn, action_id)
        why = f"{action.checked_by} has checked it" if action.checked_by else f"it is {action.status}"
        raise Conflict("nothing_to_check", f"This action needs no check: {why}.")
