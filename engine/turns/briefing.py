"""The briefing of an entry: what the model is told beside a message or a tool's result.

It is made from what is stored with the entries, and says only what the briefings before it have not said. So the same
history always gives the same text, and each request begins with the one before.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from engine.base.text import opening
from engine.messages import Circumstances, Entry, Reference

Quote = Callable[[Reference], str | None]
"""Gives a passage as the model reads it, or None if its document no longer has it."""

PASSAGES = (
    "Passages from the organisation's documents. Some may be beside the point. Answer from them in your own words."
)
BETWEEN_PASSAGES = "\n\n---\n\n"
GONE = "The document of a passage that stood here has been changed or removed. Search again if you need it."

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def no_passages(_: Reference) -> None:
    return None


def briefed(entries: Iterable[Entry], zone: str, quote: Quote) -> list[Entry]:
    """The entries, each with its briefing. Times are given in `zone`."""
    circumstances: dict[str, str] = {}
    facts: dict[str, str] = {}
    given: set[Reference] = set()
    result, described = [], None
    for entry in entries:
        lines: list[str] = []
        if entry.circumstances:
            lines += _news(circumstances, {"time": _time(int(entry.circumstances.at // 60), zone)})
            if entry.role != "prompt" and (timeless := replace(entry.circumstances, at=0)) != described:
                former = {label: "" for label in circumstances if label != "time"}
                lines += _news(circumstances, former | _described(described := timeless))
        if entry.facts:
            lines += _news(facts, entry.facts)
        if entry.passages:
            lines += _passages(entry.passages, given, quote)
        text = "\n".join(lines)
        result.append(entry if text == entry.briefing else replace(entry, briefing=text))
    return result


def facts_in(entries: Iterable[Entry]) -> dict[str, str]:
    """The facts as they stand after these entries."""
    return {key: line for entry in entries for key, line in entry.facts.items()}


def _news(told: dict[str, str], lines: Mapping[str, str]) -> Iterator[str]:
    for key, line in lines.items():
        if line != (before := told.get(key, "")):
            told[key] = line
            yield line or f"No longer so: {opening(before, 80)}"


def _described(message: Circumstances) -> dict[str, str]:
    trust = "verified" if message.verified else "unverified"
    values: dict[str, Any] = {
        "Channel": message.platform,
        "The person's language": message.language,
        f"The person's name ({trust})": message.name,
        "The organisation has verified who the person is": message.verified,
        "The page that the person is on (unverified)": message.page,
        "What the site says of it (unverified)": message.context,
    }
    return {label: f"{label}: {msgspec.json.encode(value).decode()}" for label, value in values.items() if value}


@lru_cache(4096)
def _time(minute: int, zone: str) -> str:
    local = datetime.fromtimestamp(minute * 60, ZoneInfo(zone))
    return f"Now: {_WEEKDAYS[local.weekday()]} {local:%Y-%m-%d %H:%M} {zone}"


def _passages(references: Iterable[Reference], given: set[Reference], quote: Quote) -> Iterator[str]:
    new, again, gone = [], [], False
    for reference in references:
        if not (text := quote(reference)):
            gone = True
        elif reference in given:
            again.append(f"[{reference.number}] passage {reference.position + 1}")
        else:
            given.add(reference)
            new.append(text)
    if again:
        yield f"These passages, given earlier, may bear on this: {', '.join(again)}."
    if gone:
        yield GONE
    if new:
        yield PASSAGES
        yield BETWEEN_PASSAGES.join(new)
