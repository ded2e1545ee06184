"""Who changed what. A record names the fields that were sent, and never their values."""

import logging
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, func, insert, select

from engine.errors import Unavailable
from engine.store import Store
from engine.tables import NOW
from engine.tables.accounts import audit_log
from router.access import Member

log = logging.getLogger(__name__)


class Record(Struct):
    number: int
    actor_id: str
    actor: str
    token: str | None
    """The label of the personal token that was used."""
    action: str
    """The `operationId` in the OpenAPI document."""
    target: str
    details: dict[str, Any]
    created_at: float


async def record(store: Store, member: Member, action: str, target: str, details: dict[str, Any]) -> None:
    """The change is made already, so a failure here must not tell the caller that it was not."""
    row = {"actor_id": member.id, "actor": member.name, "token": member.token, "action": action, "target": target}
    try:
        await store.write(lambda conn: conn.execute(insert(audit_log).values(**row, details=details, created_at=NOW)))
    except Unavailable:
        log.error("The audit log could not take this record: %s", row)


def records(conn: Connection, limit: int, before: int | None, actor_id: str | None, text: str | None) -> list[Record]:
    """Newest first."""
    query, columns = select(audit_log), audit_log.c
    if before is not None:
        query = query.where(columns.number < before)
    if actor_id:
        query = query.where(columns.actor_id == actor_id)
    if text:
        query = query.where(func.lower(columns.action + " " + columns.target).contains(text.lower(), autoescape=True))
    return [Record(*row) for row in conn.execute(query.order_by(columns.number.desc()).limit(limit))]
