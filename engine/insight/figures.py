"""Reading the daily sums. The time it takes depends on the days asked for, not on the number of turns."""

from collections.abc import Sequence
from datetime import date, timedelta
from operator import add
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, cast, func, select

from engine.store.tables.insight import COUNTS, FIRST_TOKEN_BOUNDS, FIRST_TOKEN_CLASSES, figures

Dimension = Literal["day", "agent", "channel", "version"]

_EPOCH = date(1970, 1, 1)
_SUMS = [cast(func.coalesce(func.sum(figures.c[name]), 0), figures.c[name].type) for name in ("cost", *COUNTS)]


class Figures(Struct, kw_only=True):
    turns: int
    failures: int
    """Turns that ended without a reply: failed, or too large for the context."""
    merged_messages: int
    """Messages that shared a reply with an earlier one."""
    tool_calls: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    """As the models' servers reported them."""
    cache_read_tokens: int
    """The prompt tokens that came from the provider's cache."""
    cache_write_tokens: int
    """The prompt tokens that it reported as cached anew."""
    cached_share: float | None
    """`cache_read_tokens` of `prompt_tokens`, from 0 to 1."""
    unreported_tokens: int
    """An estimate for requests without such a report. They are part of the cost."""
    cost: float
    first_token_mean_ms: int | None
    first_token_median_ms: int | None
    """Read off a histogram, as is the 95th percentile."""
    first_token_p95_ms: int | None
    handoffs: int
    thumbs_up: int
    thumbs_down: int


class Group(Figures, omit_defaults=True, kw_only=True):
    """It has the fields that were grouped by."""

    day: date | None = None
    agent: str | None = None
    channel: str | None = None
    version: int | None = None
    """0 for the draft."""


class Selection(Struct, frozen=True):
    since: date
    until: date
    agent: str | None = None
    channel: str | None = None
    version: int | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = {"agent": self.agent, "channel": self.channel, "version": self.version}
        days = figures.c.day.between(day_number(self.since), day_number(self.until))
        return [days, *(figures.c[name] == value for name, value in equal.items() if value is not None)]


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def total(conn: Connection, *conditions: ColumnElement[bool]) -> Figures:
    return Figures(**_values(conn.execute(select(*_SUMS).where(*conditions)).one()))


def grouped(conn: Connection, selection: Selection, by: Sequence[Dimension]) -> tuple[Figures, list[Group]]:
    """The total, and the groups in the order of `by`. A group in which nothing happened is left out."""
    keys = [figures.c[name] for name in by]
    groups, overall = [], [0] * len(_SUMS)
    for row in conn.execute(select(*keys, *_SUMS).where(*selection.conditions()).group_by(*keys).order_by(*keys)):
        key: dict[str, Any] = dict(zip(by, row, strict=False))
        if "day" in key:
            key["day"] = _EPOCH + timedelta(key["day"])
        groups.append(Group(**key, **_values(row[len(by) :])))
        overall = list(map(add, overall, row[len(by) :]))
    return Figures(**_values(overall)), groups


def _values(sums: Sequence[Any]) -> dict[str, Any]:
    values: dict[str, Any] = dict(zip(COUNTS, sums[1:], strict=True))
    classes, waited = [values.pop(name) for name in FIRST_TOKEN_CLASSES], values.pop("first_token_ms")
    return values | {
        "cost": round(float(sums[0]), 9),
        "total_tokens": values["prompt_tokens"] + values["completion_tokens"],
        "cached_share": round(values["cache_read_tokens"] / prompt, 4) if (prompt := values["prompt_tokens"]) else None,
        "first_token_mean_ms": round(waited / sum(classes)) if any(classes) else None,
        "first_token_median_ms": _quantile(classes, 0.5),
        "first_token_p95_ms": _quantile(classes, 0.95),
    }


def _quantile(classes: list[int], share: float) -> int | None:
    """A quantile of a histogram, as if the times were spread evenly within each class."""
    rank, lower = sum(classes) * share, 0
    for size, upper in zip(classes, FIRST_TOKEN_BOUNDS, strict=True):
        if size and rank <= size:
            return round(lower + (upper - lower) * rank / size)
        rank, lower = rank - size, upper
    return None
