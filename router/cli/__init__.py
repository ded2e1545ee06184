"""The `stellwerk` command."""

import io
import sys

import typer
from typer.core import TyperGroup

from engine.base import plugins
from engine.errors import Problem, StartError
from router.cli.output import Failed, one_line


class _Sorted(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands)


__all__ = ["main"]


def build() -> typer.Typer:
    app = typer.Typer(
        help="Put one AI agent on chat platforms, a website and an API.",
        cls=_Sorted,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in plugins.modules("router.cli.commands"):
        app.add_typer(module.commands)
    return app


def main() -> None:
    for stream, errors in ((sys.stdin, "surrogateescape"), (sys.stdout, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)
    try:
        sys.exit(build()(sys.argv[1:] or ["--help"], prog_name="stellwerk", standalone_mode=False))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} (--help lists what can be given.)", 2)
    except typer.Abort:
        _fail("Cancelled.", 130)
    except (Failed, Problem, StartError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    print(f"stellwerk: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
