"""Alerts for the team. Each is stored before it is sent, so that no crash loses it and no two replicas send it."""

from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from engine.store.interface import upsert
from engine.store.tables import NOW
from engine.store.tables.desk import alerts

Kind = Literal["waiting", "follow_up", "channel", "budget", "canary", "disk", "action"]


class Alert(Struct, frozen=True, omit_defaults=True):
    """An alert holds nothing of a contact, since what has been posted elsewhere cannot be erased."""

    kind: Kind | Literal["test"]
    text: str
    page: str
    """The page of the console that the alert links to."""
    agent: str | None = None
    channel: str | None = None
    session_id: str | None = None


def sound(conn: Connection, subject: str, alert: Alert, quiet_seconds: float = 0) -> None:
    """Store an alert for sending, unless an earlier one of this subject is still within its `quiet_seconds`."""
    row = {"alert": alert, "queued": False, "quiet_until": NOW + quiet_seconds}
    statement = upsert(conn, alerts).values(subject=subject, **row)
    conn.execute(
        statement.on_conflict_do_update(index_elements=["subject"], set_=row, where=alerts.c.quiet_until <= NOW)
    )


def is_quiet(conn: Connection, subject: str) -> bool:
    return (
        conn.scalar(select(alerts.c.subject).filter_by(subject=subject).where(alerts.c.quiet_until > NOW)) is not None
    )


def any_new(conn: Connection) -> bool:
    return conn.scalar(select(alerts.c.subject).where(~alerts.c.queued).limit(1)) is not None


def claim_new(conn: Connection) -> list[Alert]:
    """Take the alerts that have not been sent. The same transaction must put them into the outbox."""
    claim = update(alerts).where(~alerts.c.queued).values(queued=True).returning(alerts.c.subject, alerts.c.alert)
    claimed = sorted(conn.execute(claim).all())
    conn.execute(delete(alerts).where(alerts.c.queued, alerts.c.quiet_until <= NOW))
    return [msgspec.convert(alert, Alert) for _, alert in claimed]
