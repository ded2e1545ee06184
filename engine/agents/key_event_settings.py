"""An agent's settings for key events."""

from typing import Annotated

from pydantic import Field, StringConstraints

from engine.base.config import Config

Type = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class KeyEventSettings(Config):
    types: list[Type] = Field(default_factory=list, max_length=50)
    """The types to choose from, such as `complaint`. If there are none, the agent names the type itself."""
    instructions: str = Field("", max_length=4000)
    """What deserves a key event, in your words."""
