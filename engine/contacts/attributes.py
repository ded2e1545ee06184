"""The values of a contact's attributes. They take effect at once, while their definitions need publishing."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, bindparam, delete, select

from engine.agents import Value
from engine.contacts import told_facts
from engine.store import Query, upsert
from engine.store.tables import NOW
from engine.store.tables.contacts import attribute_values

Source = Literal["api", "staff", "desk", "identity", "agent"]
"""`desk` is a member of the team without the right to edit."""


class Stored(Struct):
    value: Value
    source: Source
    updated_at: float
    verified: bool
    """The organisation vouches for it. What the agent wrote, it has only from the contact."""

    @property
    def fills_pins(self) -> bool:
        """Whether the value may fill a pin.

        Its author could have tools run as any customer, which `desk` does not allow.
        """
        return self.verified and self.source != "desk"


class Signed(Struct, frozen=True):
    """What a signed identity claims, not yet checked against the agent's definitions."""

    values: dict[str, Any]
    digest: str
    issued_at: int | None
    expires_at: int


_VALUES = Query(
    select(*(attribute_values.c[name] for name in ("name", "value", "source", "updated_at")))
    .where(attribute_values.c.contact_id == bindparam("contact"))
    .order_by(attribute_values.c.name)
)


def stored(conn: Connection, contact: str) -> dict[str, Stored]:
    rows = _VALUES(conn, {"contact": contact})
    return {name: Stored(value, source, updated_at, source != "agent") for name, value, source, updated_at in rows}


def write(
    conn: Connection,
    contact: str,
    values: Mapping[str, Value | None],
    source: Source,
    agent: str | None = None,
    as_of: float | None = None,
) -> None:
    """None removes a value. The agent changes no verified one. The caller checks the values, and holds the contact."""
    known = stored(conn, contact)
    for name, value in values.items():
        old = known.get(name)
        if old and old.verified and source == "agent":
            continue
        if value is None:
            if old:
                conn.execute(delete(attribute_values).filter_by(contact_id=contact, name=name))
                told_facts.forget(conn, contact)
        elif not (old and old.value == value and old.source == source):
            row = {"value": value, "source": source, "agent": agent, "updated_at": NOW if as_of is None else as_of}
            statement = upsert(conn, attribute_values).values(contact_id=contact, name=name, **row)
            conn.execute(statement.on_conflict_do_update(index_elements=attribute_values.primary_key, set_=row))
