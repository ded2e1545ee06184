"""The `stellwerk` command."""

import sys

import typer

from engine import plugins
from engine.errors import Problem, StartError
from router.cli.output import Failed, one_line


def build() -> typer.Typer:
    app = typer.Typer(
        help="Put one AI agent on chat platforms, a website and an API.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in plugins.modules("router.cli.commands"):
        app.add_typer(module.commands)
    return app


def main() -> None:
    try:
        sys.exit(build()(sys.argv[1:] or ["--help"], prog_name="stellwerk", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except typer.Abort:
        _fail("Cancelled.", 130)
    except (Failed, Problem, StartError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    print(f"stellwerk: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
