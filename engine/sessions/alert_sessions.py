"""Each alert target has a session without an agent, so that its alerts get the outbox's order and retries."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from engine.base.ids import new_id
from engine.base.units import DAY
from engine.messages import Address, Delivery, Outgoing
from engine.sessions.locked import Locked
from engine.sessions.work import Session
from engine.store.tables.sessions import outbox, sessions

KEPT_DAYS = 7


def send(conn: Connection, target: str, channel: str, alerts: Sequence[tuple[str, Address]]) -> None:
    """Put each text into the outbox for its address, and drop the target's rows that are over `KEPT_DAYS` old."""
    locked = Locked.create(conn, Session(_session_id(target), None, channel, target))
    old = outbox.c.created_at < locked.now - KEPT_DAYS * DAY
    conn.execute(delete(outbox).where(outbox.c.session_id == locked.session.id, old))
    for text, address in alerts:
        locked.send(Outgoing(new_id("msg"), "notice", text, target, reason="alert"), [address])
    locked.save()


def last_delivery(conn: Connection, target: str) -> Delivery | None:
    query = select(outbox.c.status, outbox.c.resent, outbox.c.error).where(outbox.c.session_id == _session_id(target))
    row = conn.execute(query.order_by(outbox.c.number.desc()).limit(1)).first()
    return Delivery(*row) if row else None


def forget(conn: Connection, target: str) -> None:
    """Drop the alerts that are on their way to the target."""
    conn.execute(delete(sessions).where(sessions.c.id == _session_id(target)))


def _session_id(target: str) -> str:
    return f"alerts_{target}"
