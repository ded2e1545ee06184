"""How a draft defines the attributes of its contacts."""

import math
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from engine.base.config import Config, worded
from engine.base.text import storable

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
