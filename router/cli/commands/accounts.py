"""Links into the console, for someone who cannot sign in."""

from typing import Annotated
from urllib.parse import quote

import typer

from router.cli.options import Url, connect

commands = typer.Typer()

Email = Annotated[str, typer.Argument(metavar="EMAIL", help="The account's e-mail address.")]


@commands.command()
def invite(email: Email, role: Annotated[str, typer.Option(help="The new account's role.")], url: Url = None) -> None:
    """Print a link that creates an account."""
    print(connect(url).post("/api/invitations", {"email": email, "role": role})["url"])


@commands.command()
def reset_password(email: Email, url: Url = None) -> None:
    """Print a link that sets an account's password."""
    print(connect(url).post(f"/api/accounts/{quote(email, safe='@', errors='replace')}/reset-link")["url"])
