"""The arguments that several commands take, and the way from `--url` to the server."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from router.cli.output import Failed

if TYPE_CHECKING:
    from router.cli.admin import Admin


def checked_name(name: str) -> str:
    """A name is checked here because it becomes part of a URL's path."""
    from engine.base.config import NAME_PATTERN, NAME_RULE

    if not re.fullmatch(NAME_PATTERN, name):
        raise Failed(f"{name!r} is not a name: a name has {NAME_RULE}.")
    return name


Agent = Annotated[str, typer.Argument(metavar="AGENT", callback=checked_name, help="The agent's name.")]
Url = Annotated[
    str | None,
    typer.Option("--url", envvar="STELLWERK_URL", metavar="URL", help="The server. Default: as in the settings."),
]


def connect(url: str | None) -> "Admin":
    from router.cli.admin import Admin
    from router.settings import load_settings

    return Admin.of(load_settings(), url)
