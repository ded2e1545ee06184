"""Each target has a session without an agent, so that its alerts get the outbox's order, retries and rate limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, delete, select

from engine.base.ids import new_id
from engine.base.units import DAY
from engine.messages import Address, Delivery, Outgoing, built_in_channels
from engine.sessions import Locked, Session
from engine.store import Alert, alerts
from engine.store.tables.sessions import outbox, sessions
from router.alerts.targets import AlertTarget

KEPT_DAYS = 7


@dataclass(frozen=True)
class Recipient:
    name: str
    target: AlertTarget
    address: Address


def post_new(conn: Connection, recipients: Sequence[Recipient], public_url: str | None) -> None:
    new = alerts.claim_new(conn)
    for recipient in recipients:
        if wanted := [alert for alert in new if recipient.target.wants(alert)]:
            post(conn, recipient, wanted, public_url)


def post(conn: Connection, recipient: Recipient, news: Sequence[Alert], public_url: str | None) -> None:
    channel = recipient.target.channel or built_in_channels.ALERTS
    locked = Locked.create(conn, Session(_session_id(recipient.name), None, channel, recipient.name))
    conn.execute(
        delete(outbox).filter_by(session_id=locked.session.id).where(outbox.c.created_at < locked.now - KEPT_DAYS * DAY)
    )
    for alert in news:
        link = public_url and f"{public_url}/#{alert.page}"
        address = {**recipient.address, "alert": {**msgspec.to_builtins(alert), "url": link}}
        text = _as_markdown(alert.text, link) if recipient.target.channel else f"{alert.text} {link or ''}".strip()
        locked.send(Outgoing(new_id("msg"), "notice", text, recipient.name, reason="alert"), [address])
    locked.save()


def last_delivery(conn: Connection, name: str) -> Delivery | None:
    query = select(outbox.c.status, outbox.c.resent, outbox.c.error).where(outbox.c.session_id == _session_id(name))
    row = conn.execute(query.order_by(outbox.c.number.desc()).limit(1)).first()
    return Delivery(*row) if row else None


def forget(conn: Connection, name: str) -> None:
    """Drop what is on its way to the target's former place."""
    conn.execute(delete(sessions).where(sessions.c.id == _session_id(name)))


def _session_id(name: str) -> str:
    return f"alerts_{name}"


def _as_markdown(text: str, link: str | None) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>~|&])", r"\\\1", text)
    return f"{escaped} [Open the console](<{link}>)" if link else escaped
