"""Each module of this package has a `commands = typer.Typer()`.

All are loaded for `--help`, so each imports what is heavy inside the command that needs it.
"""
