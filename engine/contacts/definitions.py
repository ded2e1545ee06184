"""Checking the values that come from outside against the agents' definitions of attributes."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, select

from engine.agents import Definition, Value, snapshots
from engine.contacts import attributes, identities
from engine.contacts.attributes import Signed, Source
from engine.errors import Forbidden, Invalid
from engine.sessions import Session
from engine.store.tables.config import agents
from engine.usage import quotas


def defined(conn: Connection, agent: str | None = None) -> dict[str, list[Definition]]:
    """The definitions by name, from live versions and then drafts, so that values can be filled in before a publish."""
    query = select(agents.c.live_snapshot_id, agents.c.draft).order_by(agents.c.name)
    found: dict[str, list[Definition]] = {}
    for live, draft in conn.execute(query.where(agents.c.name == agent) if agent else query).all():
        for settings in (snapshots.load(conn, live).body.draft if live else {}, draft):
            for name, definition in settings.get("attributes", {}).items():
                found.setdefault(name, []).append(Definition.model_validate(definition))
    return found


def pinned(conn: Connection) -> set[str]:
    """The attributes that fill a pin in any agent's draft, live version or canary."""
    drafts = []
    for draft, *running in conn.execute(select(agents.c.draft, agents.c.live_snapshot_id, agents.c.canary_snapshot_id)):
        drafts += [draft, *(snapshots.load(conn, each).body.draft for each in running if each)]
    tools = [pins for draft in drafts for source in draft.get("pins", {}).values() for pins in source.values()]
    return {(pin.get("verified") or "").partition(".")[2] for pins in tools for pin in pins.values()} - {""}


def set_values(
    conn: Connection, contact: str, values: Mapping[str, Value | None], source: Source, agent: str | None = None
) -> None:
    """With `agent`, only the attributes that this agent defines may be touched."""
    identities.require(conn, contact)
    if source == "desk" and (names := values.keys() & pinned(conn)):
        raise Forbidden("forbidden", f"{min(names)}: a tool is pinned to it, so changing it needs the right 'edit'.")
    known = defined(conn, agent)
    for name, value in values.items():
        if name not in known and (agent or value is not None):
            raise Invalid(
                "invalid_request", f"{name}: no such attribute is defined; there are: {', '.join(known) or 'none'}"
            )
        if value is not None and not any(definition.fits(value) for definition in known[name]):
            raise Invalid("invalid_request", f"{name}: must be {known[name][0].expected}")
    attributes.write(conn, contact, values, source)


def take_signed(conn: Connection, session: Session, signed: Signed) -> None:
    """Store the attributes of a signed identity. The visitor cannot mend a wrong one, so that is passed over.

    The token comes with every message, but is news only once, and only for values that are older than itself.
    """
    known = defined(conn, session.agent)
    fitting = {
        name: value
        for name, value in signed.values.items()
        if any(value is None or definition.fits(value) for definition in known.get(name, ()))
    }
    if not fitting:
        return
    contact = identities.ensure(conn, session)
    if quotas.is_first_use(conn, f"identity:{contact}:{signed.digest}", signed.expires_at - time.time()):
        issued_at, stored = signed.issued_at, attributes.stored(conn, contact)
        newer = {name for name, each in stored.items() if issued_at is not None and int(each.updated_at) > issued_at}
        news = {name: value for name, value in fitting.items() if name not in newer}
        attributes.write(conn, contact, news, "identity", as_of=issued_at)
