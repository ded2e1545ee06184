"""From the draft to the live version, and back."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import typer

from router.cli.options import Agent, Url, connect
from router.cli.output import one_line, print_notice, print_table
from router.cli.reviews import print_review

commands = typer.Typer()

_FATES = {
    "open": "canary {percent:g}%",
    "promoted": "promoted canary",
    "withdrawn": "withdrawn canary",
    "failed": "failed canary",
    "replaced": "replaced canary",
}


@commands.command()
def diff(
    agent: Agent,
    version: Annotated[int | None, typer.Option(metavar="NUMBER", help="Show what this version changed.")] = None,
    url: Url = None,
) -> None:
    """Show what publishing would change."""
    path = f"/api/agents/{agent}"
    review = connect(url).get(f"{path}/publish" if version is None else f"{path}/versions/{version}/changes")
    subject = "The draft" if version is None else f"Version {version}"
    if earlier := review["compared_with"]:
        print(f"{subject} of {agent} {'differs from' if review['changes'] else 'is the same as'} version {earlier}.")
    elif version is None:
        print(f"{agent} has never been published. Its first version would have:")
    else:
        print(f"The first version of {agent} has:")
    print_review(review)
    for problem in review["problems"]:
        print(f"\nIt cannot be published yet: {one_line(problem)}")
    if version is None and review["changes"] and not review["problems"]:
        print(f"\nTo publish exactly this: stellwerk publish {agent} --review {review['id']}")


@commands.command()
def publish(
    agent: Agent,
    note: Annotated[str, typer.Option(help="What changed, for the list of versions.", show_default=False)] = "",
    canary: Annotated[float | None, typer.Option(metavar="PERCENT", help="Only for this share of sessions.")] = None,
    override_checks: Annotated[
        str | None, typer.Option(metavar="REASON", help="Publish although required checks have not passed.")
    ] = None,
    review: Annotated[
        str | None, typer.Option(metavar="ID", help="From `diff`. Refuse if anything has changed since.")
    ] = None,
    url: Url = None,
) -> None:
    """Make the draft the live version. Required checks that have not run on it are run first."""
    from router.cli import checks

    body = {"note": note, "canary_percent": canary, "override_checks": override_checks, "review": review}
    version = checks.publish(connect(url), agent, body)
    if canary is None:
        print(f"Version {version} of {agent} is live.")
    else:
        print(f"Version {version} of {agent} is a canary for {canary:g}% of the sessions.")
        print(f"Watch it with `stellwerk canary {agent}`, then `stellwerk promote` or `stellwerk withdraw` it.")


@commands.command()
def versions(agent: Agent, url: Url = None) -> None:
    """List an agent's versions, newest first."""
    rows = [
        (
            found["version"],
            _mark(found),
            f"{datetime.fromtimestamp(found['created_at']):%Y-%m-%d %H:%M}",
            found["author"],
            found["note"],
        )
        for found in connect(url).get(f"/api/agents/{agent}/versions")["versions"]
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
    from router.cli.admin import Refused

    admin, review = connect(url), None
    with suppress(Refused):  # A token may have the right to publish, and not that to read.
        review = admin.get(f"/api/agents/{agent}/versions/{version}/rollback")
    new = admin.post(f"/api/agents/{agent}/rollback", {"version": version, "review": review and review["id"]})
    print(f"Version {new['version']} of {agent} is live: a copy of version {version}. The draft is as it was.")
    if review:
        print_review(review)
    else:
        print_notice(new)


def _mark(version: dict[str, Any]) -> str:
    canary = version["canary"]
    return "live" if version["live"] else _FATES[canary["state"]].format(**canary) if canary else ""
