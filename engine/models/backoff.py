"""One back-off for all requests to a profile: a pause after a failure, and then a gentle start."""

import asyncio
import random
from collections import deque
from time import monotonic

from engine.models.answers import ModelError
from engine.models.profiles import Profile

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 5
"""The longest pause in seconds, which bounds how late the end of an outage is noticed."""

LOWEST_RATE = 5.0
"""Requests a second. Each one that goes adds `RATE_STEP`, and each pause leaves `RATE_KEPT` of the rate."""
RATE_STEP = 0.5
RATE_KEPT = 0.7
FEW_REQUESTS = 3
"""A provider that took more than these before it asked for a pause is limiting our rate, and is not down."""

LONGEST_AVOIDANCE = 600

Ticket = asyncio.Future["Backoff"]
"""A place in the line of one or several profiles. It gets the first that lets it through."""


def pause_after(failures: int, profile: Profile) -> float:
    longest = min(LONGEST_PAUSE, max(profile.retry_seconds / 4, FIRST_PAUSE))
    return min(FIRST_PAUSE * 2.0 ** min(failures - 1, 16), longest) * random.uniform(0.8, 1)


class Backoff:
    """The line of requests to one profile. While the profile answers, nobody is held up."""

    def __init__(self) -> None:
        self.error: ModelError | None = None
        """The latest failure, until the profile has recovered."""
        self.closed_until = 0.0
        self.down_since: float | None = None
        """When the profile began to fail without an answer in between."""
        self.avoided_until = 0.0
        """Until then, callers with another profile should use that, since this one is slow to fail."""
        self._slow_failure = 0.0
        self._failures = 0
        self._failed_at = self._answered_at = self._next_at = 0.0
        self._rate = LOWEST_RATE
        self._let_through = 0
        self._line = deque[Ticket]()
        self._timer: asyncio.TimerHandle | None = None

    def admit(self) -> bool:
        """Let a request through if it need not wait."""
        if not self.error:
            return True
        self._serve()
        if self._line or monotonic() < self._next_at:
            return False
        self._count_request()
        return True

    def queue(self, ticket: Ticket) -> None:
        """Whoever stops waiting cancels the ticket."""
        self._line.append(ticket)
        self._serve()

    def answered(self, began: float) -> None:
        self._answered_at = monotonic()
        if self.error:
            self._failures, self.down_since, self._slow_failure = 0, None, 0
            if began > self._failed_at and not self._line:
                self.error, self._rate = None, LOWEST_RATE
                self.closed_until = self.avoided_until = self._next_at = 0
            elif self.error.wait is None:
                self.avoided_until = 0

    def failed(self, error: ModelError, began: float, profile: Profile) -> None:
        now, wait = monotonic(), error.wait or 0
        if error.wait is None and self._answered_at > began:
            return  # Others were answered meanwhile, so the trouble is this request's own.
        if began > self._failed_at:  # Requests that were in flight together count as one.
            limits_rate = error.wait is not None and self._let_through > FEW_REQUESTS
            self._failures = 1 if limits_rate else self._failures + 1
            self._failed_at, self._let_through = now, 0
            self._rate = max(self._rate * RATE_KEPT, LOWEST_RATE)
            self.closed_until = max(self.closed_until, now + pause_after(self._failures, profile))
            is_slow = now - began > min(profile.timeout_seconds / 2, LONGEST_PAUSE)
            self._slow_failure = now - began if is_slow else 0
            self._avoid(self._slow_failure * 2.0 ** min(self._failures, 16))
        if wait > profile.retry_seconds:  # Nobody would wait so long, and a bigger plan may end it early.
            self._avoid(wait)
        else:
            self.closed_until = max(self.closed_until, now + wait)
        self.error, self.down_since = error, self.down_since or now
        self._next_at = max(self._next_at, self.closed_until)

    def _avoid(self, seconds: float) -> None:
        self.avoided_until = max(self.avoided_until, monotonic() + min(seconds, LONGEST_AVOIDANCE))

    def _count_request(self) -> None:
        # Timers come late, and at a high rate several requests must go with each.
        self._next_at = max(self._next_at, monotonic() - 0.01) + 1 / self._rate
        self._rate += RATE_STEP
        self._let_through += 1
        self._avoid(self._slow_failure)  # One request is enough to find out.

    def _serve(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._line and (self._line[0].done() or monotonic() >= self._next_at):
            if not (ticket := self._line.popleft()).done():
                ticket.set_result(self)
                self._count_request()
        if self._line:
            self._timer = asyncio.get_running_loop().call_later(max(self._next_at - monotonic(), 0.002), self._serve)
