"""Configuration from a file."""

from pathlib import Path
from typing import Annotated

import typer

from router.cli.options import Url, connect
from router.cli.output import harmless, one_line

commands = typer.Typer()


@commands.command()
def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A YAML file.")],
    publish: Annotated[bool, typer.Option("--publish", help="Then publish its agents that have changes.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file, and change nothing.")] = False,
    url: Url = None,
) -> None:
    """Save drafts, profiles and channels from a file.

    All its settings and documents are checked before anything changes. What the file does not name stays as it is.
    """
    from router.cli import checks
    from router.cli.plan import Plan

    admin = connect(url)
    plan = Plan(admin, file)
    if dry_run:
        print(f"{file} is in order. Nothing was changed.")
        return
    for done in plan.carry_out():
        print(harmless(done), flush=True)
    for name in plan.drafts:
        agent = admin.get(f"/api/agents/{name}")
        if not (agent["changes"] or agent["problems"]):
            print(f"Version {agent['live_version']} of {name} is live, and the same as the draft.")
        elif publish:
            version = checks.publish(admin, name, {"note": f"From {file.name}"})
            print(f"Version {version} of {name} is live.")
        elif agent["problems"]:
            print(one_line(f"The draft of {name} cannot be published yet: {'; '.join(agent['problems'])}."))
        else:
            print(f"The draft of {name} is not live. Next: `stellwerk diff {name}`, `stellwerk publish {name}`.")
