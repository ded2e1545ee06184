"""Watching a canary, and ending it. `stellwerk publish --canary` opens one."""

import typer

from router.cli.figures import HEADINGS, figure_cells
from router.cli.options import Agent, Url, connect
from router.cli.output import print_notice, print_table

commands = typer.Typer()

_STATES = {
    "open": "is open for {percent:g}% of the sessions",
    "promoted": "was promoted",
    "withdrawn": "was withdrawn",
    "failed": "withdrew itself, since too many of its turns failed",
    "replaced": "was ended by a publish or a rollback",
}


@commands.command()
def canary(agent: Agent, url: Url = None) -> None:
    """Show the latest canary beside the live version."""
    found = connect(url).get(f"/api/agents/{agent}/canary")
    it = found["canary"]
    print(f"Version {it['version']} of {agent} {_STATES[it['state']].format(**it)}.\n")
    print_table(
        [
            ("SIDE", "VERSION", *HEADINGS),
            ("canary", it["version"], *figure_cells(found["canary_figures"])),
            ("live", it["live_version"], *figure_cells(found["live_figures"])),
        ]
    )


@commands.command()
def promote(agent: Agent, url: Url = None) -> None:
    """Make the open canary the live version."""
    ended = connect(url).post(f"/api/agents/{agent}/canary/promote", {})
    print(f"Version {ended['version']} of {agent} is live.")
    print_notice(ended)


@commands.command()
def withdraw(agent: Agent, url: Url = None) -> None:
    """End the open canary, and give its sessions back to the live version."""
    ended = connect(url).post(f"/api/agents/{agent}/canary/withdraw", {})
    print(f"Version {ended['version']} of {agent} is withdrawn. All sessions get version {ended['live_version']}.")
    print_notice(ended)
