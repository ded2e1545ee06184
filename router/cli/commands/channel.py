"""Connecting an agent to a platform."""

from typing import Annotated

import typer

from router.cli.options import Url, checked_name, connect
from router.cli.output import Failed, one_line, print_table

commands = typer.Typer(name="channel", help="Connect agents to platforms.")

Kind = Annotated[str, typer.Argument(metavar="KIND", help="Such as telegram or slack.")]
Name = Annotated[str, typer.Argument(metavar="NAME", callback=checked_name, help="The channel's name.")]


@commands.command()
def add(
    kind: Kind,
    name: Name,
    agent: Annotated[str, typer.Option(callback=checked_name, help="The agent that answers there.")],
    fields: Annotated[
        list[str] | None, typer.Argument(metavar="FIELD=VALUE", help="See `stellwerk channel fields KIND`.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the channel of that name.")] = False,
    url: Url = None,
) -> None:
    """Save a channel, and check it with its platform.

    At a terminal it asks for missing fields, and for secrets without showing them.
    """
    from router.cli import channel_fields

    model = channel_fields.model_of(kind)
    values = {**channel_fields.parse(model, fields or []), "kind": kind, "agent": agent}
    admin, path = connect(url), f"/api/channels/{name}"
    is_live = admin.get(f"/api/agents/{agent}")["live_version"]
    if (old := admin.find(path)) and not replace:
        raise Failed(f"There is a channel named {name!r} already. Choose another name, or add --replace.")
    channel = admin.put(path, values | channel_fields.ask_for_missing(model, values))
    try:
        outcome = admin.post(f"{path}/check")
        if not outcome["accepted"]:
            raise Failed(outcome["detail"])
    except Failed as error:
        if old:
            print(channel_fields.report(channel))  # It may hold what is shown only once.
            raise Failed(f"The channel was replaced, but does not work: {error}") from None
        admin.delete(path)
        raise Failed(f"The channel was not added: {error}") from None
    print(f"Saved the channel {name}. {one_line(outcome['detail'])}")
    print(channel_fields.report(channel))
    if not is_live:
        print(f"To publish it: `stellwerk publish {agent}`.")


@commands.command("fields")
def show_fields(kind: Kind) -> None:
    """List the fields of a kind of channel."""
    from router.cli import channel_fields

    print_table([("FIELD", "DEFAULT", "MEANING"), *channel_fields.describe(channel_fields.model_of(kind))])


@commands.command("list")
def list_channels(url: Url = None) -> None:
    """List the channels."""
    rows = [
        (
            found["name"],
            found["kind"],
            found["agent"],
            f"{found['tokens_today']:,} of {found['daily_tokens']:,}",
            found["state"],
            found["problem"] or "",
        )
        for found in connect(url).get("/api/channels")["channels"]
    ]
    print_table([("NAME", "KIND", "AGENT", "TOKENS TODAY", "STATE", "PROBLEM"), *rows])


@commands.command()
def remove(name: Name, url: Url = None) -> None:
    """Stop and delete a channel. Its sessions stay."""
    connect(url).delete(f"/api/channels/{name}")
    print(f"Removed the channel {name}.")
