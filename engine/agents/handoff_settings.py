"""An agent's settings for handoff, and its service hours."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from engine.base.config import Config

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_DAYS: tuple[Day, ...] = get_args(Day)
_SPAN = re.compile(r"\s*(\d\d?):([0-5]\d)\s*[-\u2013]\s*(\d\d?):([0-5]\d)\s*", re.ASCII)
_DAY_MINUTES = 1440


def _minutes(span: str) -> tuple[int, int]:
    """From the day's midnight. An end before the start lies in the next day."""
    if match := _SPAN.fullmatch(span):
        start, end = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
        if start != end and start < _DAY_MINUTES and end <= _DAY_MINUTES:
            return start, end if end > start else end + _DAY_MINUTES
    raise ValueError("must be a span of the 24-hour clock, such as 09:00-17:30 or 00:00-24:00")


def _span(typed: str) -> str:
    _minutes(typed)
    return "-".join(time.strip().zfill(5) for time in typed.replace("\u2013", "-").split("-"))


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("must be the name of a time zone, such as Europe/Berlin") from None
    return name


TimeZone = Annotated[str, Field(max_length=100), AfterValidator(_zone)]


class HandoffSettings(Config):
    instructions: str = Field("", max_length=4000)
    """When the agent should fetch a person, beyond when it is asked to or cannot help."""
    wait_minutes: float = Field(10, gt=0, le=10_080)
    """How long a contact waits for a person's answer before they are told, and a follow-up is left."""
    hours: dict[Day, Annotated[list[Annotated[str, AfterValidator(_span)]], Field(max_length=10)]] | None = None
    """The service hours, such as `{mon: ["09:00-12:00", "13:00-17:00"]}`. If left out, they never end."""
    closed_on: list[date] = Field(default_factory=list, max_length=1000)
    """Holidays."""
    timezone: TimeZone = "UTC"
    """Of the service hours and holidays."""

    def is_open(self, now: float) -> bool:
        local = datetime.fromtimestamp(now, ZoneInfo(self.timezone))
        if self.hours is None:
            return local.date() not in self.closed_on
        minute = local.hour * 60 + local.minute
        shifts = ((local.date(), minute), (local.date() - timedelta(days=1), minute + _DAY_MINUTES))
        return any(
            start <= since_midnight < end
            for day, since_midnight in shifts
            if day not in self.closed_on
            for start, end in map(_minutes, self.hours.get(_DAYS[day.weekday()], ()))
        )

    def hours_in_words(self) -> str:
        days = [f"{day} {', '.join(spans)}" for day in _DAYS if (spans := (self.hours or {}).get(day))]
        return f"{'; '.join(days)} ({self.timezone})" if days else ""
