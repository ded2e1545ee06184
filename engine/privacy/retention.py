"""What has outlived the retention period of its agent's live version."""

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, or_, select

from engine.agents import periods, snapshots
from engine.base.units import DAY
from engine.contacts import identities, told_facts
from engine.contacts.key_events import remove_where
from engine.store import scrubs
from engine.store.tables import NOW
from engine.store.tables import contacts as tables
from engine.store.tables.archives import archives
from engine.store.tables.config import agents
from engine.store.tables.contacts import attribute_values, contacts, key_events, link_codes
from engine.store.tables.sessions import sessions

BATCH = 100


def cutoffs(conn: Connection) -> dict[str, float]:
    """For each agent, the time before which an idle session is deleted."""
    live = select(agents.c.name, agents.c.live_snapshot_id, NOW).where(agents.c.live_snapshot_id.is_not(None))
    return {
        name: now - days * DAY
        for name, snapshot_id, now in conn.execute(live).all()
        if (days := periods.of(snapshots.load(conn, snapshot_id).body))
    }


def idle(conn: Connection, table: Table, agent: str, cutoff: float, after: str) -> list[str]:
    """The ids of the next few rows of `sessions` or `archives` that have been idle since before the cutoff."""
    query = select(table.c.id).where(table.c.agent == agent, table.c.id > after, table.c.updated_at < cutoff)
    return list(conn.scalars(query.order_by(table.c.id).limit(BATCH)))


def next_contacts(conn: Connection, agent: str, after: str) -> list[str]:
    """The next few contacts of whom the agent may have kept something."""
    its_own = [
        exists().where(table.c.contact_id == contacts.c.id, table.c.agent == agent)
        for table in (tables.identities, key_events, attribute_values)
    ]
    query = select(contacts.c.id).where(contacts.c.id > after, contacts.c.session_id.is_(None), or_(*its_own))
    return list(conn.scalars(query.order_by(contacts.c.id).limit(BATCH)))


def expire_contacts(conn: Connection, ids: list[str], agent: str, cutoff: float) -> None:
    """What the agent noted goes once the contact has no session left with it; a resolved key event even before."""
    deleted = 0
    for contact in ids:
        if not identities.hold(conn, contact):
            continue
        known = identities.of_contact(conn, contact)
        here = [each for each in known if each.agent == agent]
        if any(conn.scalar(select(exists().where(identities.sessions_under(here, t)))) for t in (sessions, archives)):
            resolved = key_events.c.status == "resolved"
            deleted += remove_where(conn, _old(key_events, contact, agent, cutoff), resolved)
            continue
        for table in (key_events, attribute_values):
            if gone := conn.execute(delete(table).where(_old(table, contact, agent, cutoff))).rowcount:
                deleted += gone
                told_facts.forget(conn, contact)  # Another agent may have been told of them.
        if here == known:
            kept = or_(*(exists().where(t.c.contact_id == contact) for t in (key_events, attribute_values)))
            invited = exists().where(link_codes.c.contact_id == contact, link_codes.c.expires_at > NOW)
            empty = contacts.c.id == contact, contacts.c.created_at < cutoff, ~kept, ~invited
            deleted += conn.execute(delete(contacts).where(*empty)).rowcount
    if deleted:
        scrubs.ask_for_one(conn)


def drop_orphans(conn: Connection) -> None:
    """Delete the contacts whose identities all went with a deleted agent."""
    is_known = exists().where(tables.identities.c.contact_id == contacts.c.id)
    if conn.execute(delete(contacts).where(contacts.c.session_id.is_(None), ~is_known)).rowcount:
        scrubs.ask_for_one(conn)


def _old(table: Table, contact: str, agent: str, cutoff: float) -> ColumnElement[bool]:
    return (table.c.contact_id == contact) & (table.c.agent == agent) & (table.c.updated_at < cutoff)
