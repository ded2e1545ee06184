"""An MCP server in the settings file. It stands apart from `engine.tools`, so that reading settings loads no store."""

from pydantic import ConfigDict, Field

from engine.base.config import Config


class Command(Config):
    """An MCP server that Stellwerk starts, and talks to over its standard input and output."""

    model_config = ConfigDict(strict=False)

    command: str = Field(min_length=1)
    """The program. No shell is involved."""
    args: list[str] = Field(default_factory=list)
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """The child gets these and the basics, such as PATH and HOME, but no other of the server's variables."""
    cwd: str | None = None
    """The folder in which it runs."""
