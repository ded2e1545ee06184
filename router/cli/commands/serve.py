"""Running the server."""

import gc
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8000.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Publish a sample agent, unless it is there.")] = False,
) -> None:
    """Run the server."""
    gc.set_threshold(20_000)  # The imports alone would otherwise start several full collections.
    from router import server
    from router.settings import load_settings

    given = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    settings = load_settings().model_copy(update=given)
    if sample:
        from router.cli.sample import set_up

        server.serve(settings, set_up)
    else:
        server.serve(settings)
