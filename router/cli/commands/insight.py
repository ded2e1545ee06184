"""Figures, and the monthly budget."""

import math
import sys
from typing import Annotated

import typer

from router.cli.figures import HEADINGS, figure_cells, money
from router.cli.options import Agent, Url, connect
from router.cli.output import Failed, print_table

commands = typer.Typer()


@commands.command()
def insight(
    agent: Annotated[str | None, typer.Argument(metavar="[AGENT]", help="The agent's name. Default: all.")] = None,
    by: Annotated[str, typer.Option(help="Some of day, agent, channel and version, separated by commas.")] = "day",
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day. Default: 30 days.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day. Default: today.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write all figures as CSV.")] = False,
    url: Url = None,
) -> None:
    """Show turns, tokens, cost, speed, failures, handoffs and thumbs."""
    admin, query = connect(url), {"agent": agent, "by": by, "since": since, "until": until}
    if csv:
        sys.stdout.buffer.write(admin.request("GET", "/api/insight.csv", params=query).content)
        return
    found = admin.get("/api/insight", **query)
    groups, bases = found["groups"], found["knowledge"]
    if not (groups or bases):
        print(f"Nothing happened from {found['since']} to {found['until']}.")
        return
    print(f"From {found['since']} to {found['until']}, in UTC. The cost is in {found['currency']}.")
    if groups:
        keys = [name for name in dict.fromkeys(map(str.strip, by.split(","))) if name in groups[0]]
        print()
        print_table(
            [
                (*map(str.upper, keys), *HEADINGS),
                *((*(group[key] or "draft" for key in keys), *figure_cells(group)) for group in groups),
                ("total", *[""] * (len(keys) - 1), *figure_cells(found["total"])),
            ]
        )
    if bases:
        rows = ((each["base"], each["work"], f"{each['tokens']:,}", money(each["cost"])) for each in bases)
        print()
        print_table([("KNOWLEDGE BASE", "FOR", "TOKENS", "COST"), *rows])


@commands.command()
def budget(
    agent: Agent,
    monthly: Annotated[str | None, typer.Option(metavar="AMOUNT", help="Set it, or lift it with `none`.")] = None,
    alert: Annotated[int | None, typer.Option(metavar="PERCENT", help="Alert the team at this share.")] = None,
    url: Url = None,
) -> None:
    """Show or set what an agent may cost in a month."""
    admin, path = connect(url), f"/api/agents/{agent}/budget"
    found = admin.get(path)
    if monthly is not None or alert is not None:
        amount = found["monthly"] if monthly is None else _amount(monthly)
        found = admin.put(
            path, {"monthly": amount, "alert_percent": found["alert_percent"] if alert is None else alert}
        )
    spent = f"{agent} has cost {money(found['spent'])} {found['currency']} this month"
    if found["monthly"] is None:
        print(f"{spent}, and has no budget.")
    else:
        print(f"{spent}, of a budget of {money(found['monthly'])}. The alert is at {found['alert_percent']}%.")
    for name in found["unpriced_profiles"]:
        print(f"The profile {name} lacks input_price or output_price: its tokens count as free, under any budget.")


def _amount(text: str) -> float | None:
    if text.strip().lower() == "none":
        return None
    try:
        if math.isfinite(amount := float(text)):
            return amount
    except ValueError:
        pass
    raise Failed(f"--monthly must be a number such as 250 or 99.50, or `none`, not {text!r}.")
