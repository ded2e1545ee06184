"""Checking the values that come from outside against the agents' definitions of attributes."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select

from engine import snapshots
from engine.contacts import attributes, identities
from engine.contacts.attributes import Definition, Source, Value
from engine.errors import Invalid
from engine.sessions.work import Session
from engine.tables.config import agents


def defined(conn: Connection, agent: str | None = None) -> dict[str, list[Definition]]:
    """By name, in live versions and then in drafts, so that values can be filled in before a publish."""
    query = select(agents.c.live_snapshot_id, agents.c.draft).order_by(agents.c.name)
    found: dict[str, list[Definition]] = {}
    for live, draft in conn.execute(query.where(agents.c.name == agent) if agent else query).all():
        for settings in (snapshots.load(conn, live).body.draft if live else {}, draft):
            for name, definition in settings.get("attributes", {}).items():
                found.setdefault(name, []).append(Definition.model_validate(definition))
    return found


def set_values(
    conn: Connection, contact: str, values: Mapping[str, Value | None], source: Source, agent: str | None = None
) -> None:
    """With `agent`, only the attributes that this agent defines may be touched."""
    identities.require(conn, contact)
    known = defined(conn, agent)
    for name, value in values.items():
        if name not in known and (agent or value is not None):
            raise Invalid(
                "invalid_request", f"{name}: no such attribute is defined; there are: {', '.join(known) or 'none'}"
            )
        if value is not None and not any(definition.fits(value) for definition in known[name]):
            raise Invalid("invalid_request", f"{name}: must be {known[name][0].expected}")
    attributes.write(conn, contact, values, source)


def take_signed(conn: Connection, session: Session, claimed: Mapping[str, Any]) -> None:
    """From a signed identity. The visitor cannot mend a wrong one, so what does not fit is passed over."""
    known = defined(conn, session.agent)
    fitting = {
        name: value
        for name, value in claimed.items()
        if any(value is None or definition.fits(value) for definition in known.get(name, ()))
    }
    if fitting:
        attributes.write(conn, identities.ensure(conn, session), fitting, "identity")
