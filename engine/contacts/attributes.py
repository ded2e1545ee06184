"""A contact's attributes. The definitions are an agent's configuration; the values are live, and the contact's."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from msgspec import Struct
from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import Connection, bindparam, delete, select

from engine.config import Config, worded
from engine.store import upsert
from engine.store.query import Query
from engine.tables import NOW
from engine.tables.contacts import attribute_values
from engine.text import storable

LONGEST_TEXT = 1000

AttributeName = Annotated[
    str,
    StringConstraints(
        pattern=worded(
            r"^[A-Za-z][A-Za-z0-9_]{0,63}$", "a name has up to 64 letters, digits or _, and begins with a letter"
        )
    ),
]
Value = str | bool | int | float
Source = Literal["api", "staff", "desk", "identity", "agent"]
"""`desk` is a member of the team without the right to edit."""

_EXPECTED = {
    "text": f"a text of at most {LONGEST_TEXT:,} characters",
    "number": "a number",
    "boolean": "true or false",
    "date": "a date such as 2030-12-31",
}


class Definition(Config):
    type: Literal["text", "number", "boolean", "date"] = "text"
    """What kind of value it holds."""
    description: str = Field("", max_length=500)
    """What it means. The model reads this."""
    choices: list[Annotated[str, StringConstraints(min_length=1, max_length=200)]] = Field([], max_length=100)
    """For a text: the only values allowed."""
    default: Value | None = None
    """For a contact that has no value. It never counts as verified."""
    access: Literal["none", "read", "write"] = "read"
    """What the agent may do. With `none` the value is for the staff and for pinned tool arguments."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.choices and self.type != "text":
            raise ValueError("choices: only a text can have them")
        if self.default is not None and not self.fits(self.default):
            raise ValueError(f"default: must be {self.expected}")
        return self

    @property
    def expected(self) -> str:
        return f"one of {', '.join(self.choices)}" if self.choices else _EXPECTED[self.type]

    def fits(self, value: Any) -> bool:
        match self.type, value:
            case "boolean", bool():
                return True
            case "number", int() | float():
                return not isinstance(value, bool) and abs(value) < 2**63 and math.isfinite(value)
            case "text", str():
                return (
                    value in self.choices if self.choices else len(value) <= LONGEST_TEXT and storable(value) == value
                )
            case "date", str():
                try:
                    return date.fromisoformat(value).isoformat() == value
                except ValueError:
                    return False
        return False


class Stored(Struct):
    value: Value
    source: Source
    updated_at: float
    verified: bool
    """The organisation vouches for it. What the agent wrote, it has only from the contact."""

    @property
    def fills_pins(self) -> bool:
        """Whoever sets such a value can have tools run as any customer, which the right `desk` does not allow."""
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
            conn.execute(delete(attribute_values).filter_by(contact_id=contact, name=name))
        elif not (old and old.value == value and old.source == source):
            row = {"value": value, "source": source, "agent": agent, "updated_at": NOW if as_of is None else as_of}
            statement = upsert(conn, attribute_values).values(contact_id=contact, name=name, **row)
            conn.execute(statement.on_conflict_do_update(index_elements=attribute_values.primary_key, set_=row))
