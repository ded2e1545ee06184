"""The `stellwerk` command."""

import sys
from typing import Annotated

import typer

from engine.errors import StartError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def stellwerk() -> None:
    """Put one AI agent on chat platforms, a website and an API."""


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8000.")] = None,
) -> None:
    """Run the server."""
    from router import server
    from router.settings import load_settings

    given = {"host": host, "port": port}
    server.serve(load_settings().model_copy(update={name: value for name, value in given.items() if value is not None}))


def main() -> None:
    try:
        app()
    except StartError as error:
        sys.exit(f"stellwerk: {error}")
