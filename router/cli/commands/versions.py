"""From the draft to the live version, and back."""

import difflib
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import typer

from router.cli.options import Agent, Url, connect
from router.cli.output import harmless, one_line, print_notice, print_table

commands = typer.Typer()


@commands.command()
def diff(agent: Agent, url: Url = None) -> None:
    """Show what publishing would change."""
    found = connect(url).get(f"/api/agents/{agent}")
    live = found["live_version"]
    if live is None:
        print(f"{agent} has never been published. Its first version would have:")
    else:
        print(f"The draft of {agent} {'differs from' if found['changes'] else 'is the same as'} version {live}.")
    for change in found["changes"]:
        print("\n" + one_line(change["path"]))
        for line in _difference(change["live"], change["draft"]):
            typer.secho(harmless(line), fg={"-": "red", "+": "green"}.get(line[:1]))
    for problem in found["problems"]:
        print(f"\nIt cannot be published yet: {one_line(problem)}")


@commands.command()
def publish(
    agent: Agent,
    note: Annotated[str, typer.Option(help="What changed, for the list of versions.", show_default=False)] = "",
    canary: Annotated[float | None, typer.Option(metavar="PERCENT", help="Only for this share of sessions.")] = None,
    override_checks: Annotated[
        str | None, typer.Option(metavar="REASON", help="Publish although required checks have not passed.")
    ] = None,
    url: Url = None,
) -> None:
    """Make the draft the live version. Required checks that have not run on it are run first."""
    from router.cli import checks

    body = {"note": note, "canary_percent": canary, "override_checks": override_checks}
    version = checks.publish(connect(url), agent, body)
    if canary is None:
        print(f"Version {version} of {agent} is live.")
    else:
        print(f"Version {version} of {agent} is a canary for {canary:g}% of the sessions.")
        print(f"Watch it with `stellwerk canary {agent}`, then `stellwerk promote` or `stellwerk withdraw` it.")


@commands.command()
def versions(agent: Agent, url: Url = None) -> None:
    """List an agent's versions, newest first."""
    admin = connect(url)
    canary = admin.get(f"/api/agents/{agent}")["canary"]
    marks = {canary["version"]: f"canary {canary['percent']:g}%"} if canary and canary["state"] == "open" else {}
    rows = [
        (
            found["version"],
            "live" if found["live"] else marks.get(found["version"], ""),
            f"{datetime.fromtimestamp(found['created_at']):%Y-%m-%d %H:%M}",
            found["author"],
            found["note"],
        )
        for found in admin.get(f"/api/agents/{agent}/versions")["versions"]
    ]
    if rows:
        print_table([("VERSION", "", "PUBLISHED", "BY", "NOTE"), *rows])
    else:
        print(f"{agent} has never been published.")


@commands.command()
def rollback(
    agent: Agent,
    version: Annotated[int, typer.Argument(metavar="VERSION", help="The version to go back to.")],
    url: Url = None,
) -> None:
    """Publish a copy of an earlier version."""
    new = connect(url).post(f"/api/agents/{agent}/rollback", {"version": version})
    print(f"Version {new['version']} of {agent} is live: a copy of version {version}. The draft is as it was.")
    print_notice(new)


def _difference(live: Any, draft: Any) -> Iterator[str]:
    for line in list(difflib.unified_diff(_lines(live), _lines(draft), n=2))[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"


def _lines(value: Any) -> list[str]:
    if isinstance(value, str):
        return value.split("\n")
    return [] if value is None else [json.dumps(value, ensure_ascii=False)]
