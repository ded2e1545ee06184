"""The record of each handoff, from the call for a person to its outcome. The caller holds the session's lock."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, func, insert, select, update

from engine.base.ids import new_id
from engine.contacts import identities
from engine.sessions import Locked, Session
from engine.store.tables.desk import IS_UNSETTLED, handoffs
from engine.store.tables.sessions import turns

Reason = Literal["agent", "staff", "platform", "outside_hours", "failed", "budget_spent"]
Outcome = Literal["resolved", "handed_back", "follow_up", "deleted"]


class Handoff(Struct):
    id: str
    reason: Reason
    reply_id: str | None
    asked_at: float
    deadline: float | None
    came_at: float | None
    holder_id: str | None
    holder: str | None


COLUMNS = [handoffs.c[name] for name in Handoff.__struct_fields__]


def begin(locked: Locked, reason: Reason, **fields: Any) -> None:
    """A trial leaves no record, and so reaches neither the desk nor the counts."""
    session = locked.session
    if identities.is_trial(session) or not session.agent:
        return
    latest = select(turns.c.version).where(turns.c.session_id == session.id).order_by(turns.c.fence.desc()).limit(1)
    version = locked.conn.scalar(latest) or (live.version if (live := locked.snapshot()) else None)
    row: dict[str, Any] = {
        "id": new_id("hand"),
        "asked_in": session.id,
        "agent": session.agent,
        "channel": session.channel,
    }
    row |= {"version": version, "reason": reason, "reply_id": session.reply_id, "asked_at": locked.now, **fields}
    locked.conn.execute(insert(handoffs).values(row))


def unsettled(conn: Connection, session_id: str) -> Handoff | None:
    row = conn.execute(select(*COLUMNS).where(handoffs.c.asked_in == session_id, IS_UNSETTLED)).first()
    return Handoff(*row) if row else None


def state(session: Session, record: Handoff | None) -> str:
    """A text that differs whenever the session has changed hands. `record` is its unsettled one."""
    if record:
        return f"{record.id}:{record.holder_id or 'waiting'}"
    return "staff" if session.with_staff else "agent"


def held_by(conn: Connection, account_id: str) -> list[str]:
    """The sessions that this account has claimed. It needs no lock."""
    return list(conn.scalars(select(handoffs.c.asked_in).where(handoffs.c.holder_id == account_id, IS_UNSETTLED)))


def change(locked: Locked, **fields: Any) -> None:
    locked.conn.execute(update(handoffs).where(handoffs.c.asked_in == locked.session.id, IS_UNSETTLED).values(fields))


def somebody_came(locked: Locked, **fields: Any) -> None:
    change(locked, deadline=None, came_at=func.coalesce(handoffs.c.came_at, locked.now), **fields)


def settle(locked: Locked, outcome: Outcome) -> None:
    change(locked, outcome=outcome, settled_at=locked.now, deadline=None)
