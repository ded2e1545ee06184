"""The record of what was erased on request, from which a restore erases it again. Retention is not recorded."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Connection

from engine.store.interface import upsert
from engine.store.tables import NOW
from engine.store.tables.erasures import erasures

Kind = Literal["session", "contact", "message", "linked", "sent"]
"""
session: a session, a chat or an archive.
contact: a contact's own row. Its sessions have records of their own.
message: the first message in the group `parent` of someone who was erased from it.
linked:  a contact that became a part of the contact `parent`, and so is erased with it.
sent:    a message that was delivered in data that a restore has replaced.
"""


def note(conn: Connection, kind: Kind, ids: Iterable[str], parent: str | None = None) -> None:
    """Record these ids as erased, in the transaction that erases them."""
    if rows := [{"id": each} for each in ids]:
        statement = upsert(conn, erasures).values(kind=kind, parent=parent, created_at=NOW)
        conn.execute(statement.on_conflict_do_nothing(), rows)
