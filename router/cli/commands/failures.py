"""Seeing where the agent has failed to answer, and having it answer again."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from urllib.parse import quote

import typer

from engine.base.text import opening
from router.cli.options import Url, connect
from router.cli.output import Failed, print_table

commands = typer.Typer()

_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_SHOWN_CHARACTERS = 80

Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="A span such as 90m, 2h or 1d, or a local time such as '2030-05-17 09:00'."),
]
OnlyAgent = Annotated[str | None, typer.Option("--agent", metavar="AGENT", help="Default: all.")]


@commands.command()
def failures(since: Since = None, agent: OnlyAgent = None, url: Url = None) -> None:
    """List the sessions whose contact has had no answer since a turn failed."""
    found = connect(url).get("/api/failures", since=since and _moment(since), agent=agent)
    if not (shown := found["failures"]):
        print("No failed message waits for an answer.")
        return
    rows = [
        (
            *(each[name] for name in ("id", "agent", "channel")),
            f"{datetime.fromtimestamp(each['failed_at'], UTC).astimezone():%Y-%m-%d %H:%M}",
            each["state"],
            opening(each["obstacle"] or each["cause"] or "", _SHOWN_CHARACTERS),
        )
        for each in shown
    ]
    print_table([("SESSION", "AGENT", "CHANNEL", "FAILED", "STATE", "WHY"), *rows])
    if found["total"] > len(shown):
        print(f"These are the latest {len(shown)} of {found['total']:,}.")


@commands.command()
def answer_again(
    session: Annotated[str | None, typer.Argument(metavar="[SESSION]", help="The session's id.")] = None,
    since: Since = None,
    agent: OnlyAgent = None,
    url: Url = None,
) -> None:
    """Have the failed messages of one session answered again, or all since a time."""
    if session and not (since or agent):
        connect(url).post(f"/api/sessions/{quote(session, safe='')}/answer-again")
        print("The agent is answering.")
    elif since and not session:
        result = connect(url).post("/api/failures/answer-again", {"since": _moment(since), "agent": agent})
        print(f"Queued: {result['queued']:,}. Skipped: {result['skipped']:,}. `stellwerk failures` shows what is left.")
    else:
        raise Failed("Give either a session's id, or --since and perhaps --agent.")


def _moment(typed: str) -> str:
    try:
        if span := re.fullmatch(r"(\d+) ?([mhd])", typed.strip()):
            return (datetime.now(UTC) - timedelta(**{_UNITS[span[2]]: int(span[1])})).isoformat()
        return datetime.fromisoformat(typed.strip()).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise Failed(f"--since must be like 90m, 2h, 1d or '2030-05-17 09:00', not {typed!r}.") from None
