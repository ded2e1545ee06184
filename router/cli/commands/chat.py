"""Talking to an agent in the terminal."""

from typing import Annotated

import typer

from router.cli.options import Agent, Url, connect

commands = typer.Typer()


@commands.command()
def chat(
    agent: Agent,
    live: Annotated[bool, typer.Option("--live/--draft", help="The live version, or the draft.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Let the draft see earlier turns.")] = False,
    url: Url = None,
) -> None:
    """Talk to an agent's draft or its live version.

    You can keep typing during a reply. Ctrl-C stops the reply, and Ctrl-D leaves.
    """
    from router.cli.chat import screens, targets
    from router.cli.chat.conversation import Conversation

    admin = connect(url)
    chosen = targets.live(admin, agent) if live else targets.draft(admin, agent, history)
    with chosen as target, screens.open_screen() as screen:
        Conversation(admin, target, screen).run()
