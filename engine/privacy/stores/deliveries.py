"""A platform still holds what we delete, and may deliver it again. Only the digests of its ids stay, to refuse it."""

from typing import Any

from sqlalchemy import Connection, Row, delete, select, union

from engine.base.units import DAY
from engine.messages import built_in_channels
from engine.store import upsert
from engine.store.tables import NOW
from engine.store.tables.archives import archived_deliveries
from engine.store.tables.channels import erased_deliveries
from engine.store.tables.sessions import messages, signals

KEPT_SECONDS = 7 * DAY
"""Well beyond the day for which a platform repeats a delivery, and for which a channel catches up."""


def forget(conn: Connection, session: Row[Any]) -> None:
    if built_in_channels.is_built_in(session.channel):
        return
    from_a_platform = messages.c.dedupe.is_not(None), messages.c.address.is_not(None)
    recent = select(messages.c.dedupe).where(*from_a_platform, messages.c.created_at > NOW - KEPT_SECONDS)
    query = union(
        recent.where(messages.c.session_id == session.id),
        select(signals.c.dedupe).where(signals.c.session_id == session.id),
        select(archived_deliveries.c.dedupe).where(archived_deliveries.c.archive_id == session.id),
    )
    if rows := [{"dedupe": dedupe} for dedupe in conn.scalars(query)]:
        conn.execute(upsert(conn, erased_deliveries).values(erased_at=NOW).on_conflict_do_nothing(), rows)


def drop_old(conn: Connection) -> None:
    conn.execute(delete(erased_deliveries).where(erased_deliveries.c.erased_at < NOW - KEPT_SECONDS))
