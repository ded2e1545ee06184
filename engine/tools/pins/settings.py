"""How a draft names its pins."""

from typing import Literal, Self

from pydantic import Field, model_validator

from engine.base.config import Config, ToolName, worded

Scalar = str | int | float | bool


class Pin(Config):
    constant: Scalar | list[Scalar] | dict[str, Scalar] | None = None
    """The same value for everyone."""
    verified: str | None = Field(
        None, pattern=worded(r"^(user|attributes\..{1,100})$", "must be user or attributes.NAME")
    )
    """`user` for the contact's verified id, or `attributes.<name>` for a verified attribute."""
    model: Literal[True] | None = None
    """The model fills it in, even if it is named like a verified pin or takes any fields."""

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.constant, self.verified, self.model).count(None) != 2:
            raise ValueError("give either constant, verified or model")
        return self


SourcePins = dict[ToolName, dict[ToolName, Pin]]
