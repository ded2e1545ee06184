"""Printing a review: the server's comparison of two snapshots."""

import difflib
from collections.abc import Iterator
from typing import Any

import typer

from router.cli.output import harmless, one_line


def print_review(review: dict[str, Any]) -> None:
    for change in review["changes"]:
        print("\n" + one_line(change["label"]))
        for line in _lines(change["before"], change["after"]):
            typer.secho(harmless(line), fg={"-": "red", "+": "green"}.get(line[:1]))
        if warning := change.get("warning"):
            typer.secho(f"! {warning}", fg="yellow")
    for notice in review["notices"]:
        print("\n" + one_line(notice))


def _lines(before: str, after: str) -> Iterator[str]:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for line in list(difflib.unified_diff(old, new, n=2))[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"
