"""Trying the draft on its cases."""

from typing import Annotated

import typer

from router.cli.options import Agent, Url, connect

commands = typer.Typer()


@commands.command()
def check(
    agent: Agent,
    case: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this case. May be repeated.")] = None,
    url: Url = None,
) -> None:
    """Run an agent's cases on its draft, and exit with 1 if one fails or there is none."""
    from router.cli import checks

    checks.run(connect(url), agent, case)
