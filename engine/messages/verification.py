"""Whom a tool has found the person in a session to be."""

from msgspec import Struct

Values = dict[str, str | bool | int | float]


class Verification(Struct, frozen=True):
    source: str
    tool: str
    values: Values
    """By the names that pins use: `user` and `attributes.NAME`."""
    rests_on: Values
    """The verified values that filled the tool's own pins."""
    verified_at: float
    until: float
    """It is kept beyond that time, for the actions that were confirmed before."""
