"""The owner's token, and agents' API keys."""

import sys
from typing import Annotated

import typer

from router.cli.options import Agent, Url, connect

commands = typer.Typer()


@commands.command()
def token() -> None:
    """Print the owner's token for the admin API."""
    from router.accounts.owner_token import owner_token
    from router.settings import load_settings

    print(owner_token(load_settings()))


@commands.command()
def key(
    agent: Agent,
    label: Annotated[str, typer.Option(help="What the key is for.", show_default=False)] = "",
    webhook_url: Annotated[str | None, typer.Option(help="Receives the replies to async messages.")] = None,
    messages_per_minute: Annotated[int | None, typer.Option(help="Default: no limit.")] = None,
    daily_tokens: Annotated[int | None, typer.Option(help="Default: no budget.")] = None,
    url: Url = None,
) -> None:
    """Make a key for an agent's Open API."""
    limits = {"messages_per_minute": messages_per_minute, "daily_tokens": daily_tokens}
    made = connect(url).post(f"/api/agents/{agent}/keys", {"label": label, "webhook_url": webhook_url, **limits})
    print(made["key"])
    print(f"This key is shown only now. Its id is {made['id']}.", file=sys.stderr)
    if "webhook_secret" in made:
        print(f"Its webhooks are signed with {made['webhook_secret']}", file=sys.stderr)
