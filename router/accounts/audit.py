"""Who changed what. A record names the fields that were sent, and never their values."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from msgspec import Struct
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Text,
    case,
    delete,
    func,
    insert,
    select,
    type_coerce,
    update,
)

from engine.errors import (
    Conflict,
    Forbidden,
    Invalid,
    Malformed,
    NotFound,
    TooLarge,
    TooMany,
    Unauthorized,
    Unavailable,
)
from engine.store import Store, matching
from engine.store.tables import NOW
from engine.store.tables.accounts import accounts, audit_log
from router.accounts.members import Member

log = logging.getLogger(__name__)

_REFUSALS = (Conflict, Forbidden, Invalid, Malformed, NotFound, TooLarge, TooMany, Unauthorized)

_OWN_PROFILES = "/api/me/profiles"
_TARGET = case((audit_log.c.target.startswith(_OWN_PROFILES), _OWN_PROFILES), else_=audit_log.c.target)
"""Owners read the log, and a personal profile is its account's alone, down to its name."""

_NAMING_DETAILS = "label|hint|email|name|server|tool|case"


class Record(Struct):
    number: int
    actor_id: str
    actor: str
    token: str | None
    """The label of the personal token that was used."""
    action: str
    """The route's `operationId` in the OpenAPI document, without its tag."""
    target: str
    details: dict[str, Any]
    """It has `outcome: "unknown"` while the request runs, and for good if that broke off."""
    created_at: float


@asynccontextmanager
async def recording(
    store: Store, member: Member, action: str, target: str, details: dict[str, Any]
) -> AsyncIterator[None]:
    """Records a change that takes any number of transactions. What is added to `details` meanwhile is recorded too.

    The record is written first, so that no change is without one. It goes again if the change is refused, and
    keeps `outcome: unknown` after a crash or a fault.
    """
    its = audit_log.c.number == await store.write(add, member, action, target, {**details, "outcome": "unknown"})
    try:
        yield
    except _REFUSALS:
        await _settle(store, delete(audit_log).where(its))
        raise
    await _settle(store, update(audit_log).where(its).values(details=details))


def add(conn: Connection, member: Member, action: str, target: str, details: dict[str, Any]) -> int:
    """Record a change that is made in the same transaction, or after it. Gives the record's number."""
    row = {"actor_id": member.id, "actor": member.name, "token": member.token, "action": action, "target": target}
    statement = insert(audit_log).values(**row, details=details, created_at=NOW)
    return int(conn.execute(statement.returning(audit_log.c.number)).scalar_one())


def records(conn: Connection, limit: int, before: int | None, actor_id: str | None, text: str | None) -> list[Record]:
    """Newest first. Each word of `text` must be in the record."""
    columns = audit_log.c
    query = select(*(_TARGET if name == "target" else columns[name] for name in Record.__struct_fields__))
    if before is not None:
        query = query.where(columns.number < before)
    if actor_id:
        query = query.where(columns.actor_id == actor_id)
    query = query.where(*map(_mentions, (text or "").split()))
    return [Record(*row) for row in conn.execute(query.order_by(columns.number.desc()).limit(limit))]


def _mentions(word: str) -> ColumnElement[bool]:
    """Someone who has changed their name is found by the new one too."""
    columns, details = audit_log.c, type_coerce(audit_log.c.details, Text)
    as_shown = func.replace(columns.action, "put_", "save_", type_=Text)
    line = (
        columns.action + " " + as_shown + " " + _TARGET + " " + columns.actor + " " + func.coalesce(columns.token, "")
    )
    people = select(accounts.c.id).where(matching.contains(accounts.c.name, word) | (accounts.c.email == word.lower()))
    in_details = details.regexp_match(f'"({_NAMING_DETAILS})":"[^"]*{matching.pattern(word)}')
    return (
        matching.contains(line, word) | columns.actor_id.in_(people) | (matching.contains(details, word) & in_details)
    )


async def _settle(store: Store, statement: Executable) -> None:
    """The change is made or refused already, so a failure here must not tell the caller otherwise."""
    try:
        await store.write(lambda conn: conn.execute(statement))
    except Unavailable as error:
        log.error("An audit record keeps the outcome `unknown`: %s", error.__cause__ or error)
