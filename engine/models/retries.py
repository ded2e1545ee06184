"""Getting one answer from profiles that may fail: the first that can be asked is asked, until time is up."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from engine.models.answers import ModelError
from engine.models.backoff import Backoff, Ticket, pause_after
from engine.models.profiles import Profile

log = logging.getLogger(__name__)

T = TypeVar("T")

HURRIED_SECONDS = 2
LONG_WAIT = 15
"""After so many seconds with a failing profile, the caller is told of the delay, and slow profiles get a chance."""
LONG_SILENCE = 45
"""After so many seconds of a request that has neither failed nor ended, the caller is told of the delay."""
EMPTY_ANSWERS = 3
"""The most empty answers to put up with. Each is charged for, and says nothing about the provider's health."""


@dataclass(slots=True)
class Patience:
    """How long a caller puts up with failures. By default, for the profile's `retry_seconds`."""

    hurried: bool = False
    """Somebody would rather hear the cause, or can do without the answer."""
    for_rate_limits: float = 0
    """A hurried caller waits so long all the same, if the provider asks for a pause."""
    in_bulk: bool = False
    """The request is one of many in a row, so its time counts from the beginning of the outage."""
    on_wait: Callable[[], None] | None = None
    on_delay: Callable[[ModelError | None], None] | None = None
    """Called, perhaps repeatedly, when the answer takes long."""
    waiting: bool = False
    """The caller waits for its next attempt, and has no request in flight."""
    trouble: ModelError | None = None
    """The failure that the caller was putting up with when it was interrupted."""


@dataclass(slots=True)
class Choice(Generic[T]):
    name: str
    profile: Profile
    backoff: Backoff
    request: Callable[[], Awaitable[T]]
    error: ModelError | None = None
    """The error of this caller's last attempt with the profile."""
    failed_at: float = 0
    empty_answers: int = 0
    given_up: bool = False

    @property
    def cause(self) -> ModelError | None:
        return self.error or self.backoff.error


class Retries(Generic[T]):
    def __init__(self, choices: list[Choice[T]], patience: Patience) -> None:
        self._choices = choices
        self._patience = patience
        self._began = monotonic()
        self._troubled_since = math.inf
        self._failures = 0
        self._not_before = 0.0

    async def answer(self) -> T:
        """If no profile answers, raises the first choice's kind of error, with the causes of all."""
        self._patience.trouble = None
        try:
            return await self._answer()
        except asyncio.CancelledError:
            if self._troubled_since < math.inf:
                self._patience.trouble = self._failure()
            raise

    async def _answer(self) -> T:
        while choice := self._untried() or (not self._is_too_long() and await self._wait()):
            began, on_delay = monotonic(), self._patience.on_delay
            timer = asyncio.get_running_loop().call_later(LONG_SILENCE, on_delay, None) if on_delay else None
            try:
                result = await choice.request()
            except ModelError as error:
                self._note(choice, error, began)
            else:
                choice.backoff.answered(began)
                return result
            finally:
                if timer:
                    timer.cancel()
        raise self._failure()

    def _untried(self) -> Choice[T] | None:
        """The next profile that has not failed yet, and can be asked at once."""
        return next((each for each in self._preferred() if not each.error and each.backoff.admit()), None)

    def _is_too_long(self) -> bool:
        """Whether a profile refused the request as too long. The caller can mend that without waiting for another."""
        return any(each.error and each.error.kind == "overflow" for each in self._choices)

    def _preferred(self) -> list[Choice[T]]:
        """A profile that is slow to fail gets its chance only once the others have kept the caller waiting."""
        left, now = [each for each in self._choices if not each.given_up], monotonic()
        if len(left) == 1 or now >= self._troubled_since + LONG_WAIT:
            return left
        return [each for each in left if each.backoff.avoided_until <= now] or left

    def _note(self, choice: Choice[T], error: ModelError, began: float) -> None:
        if str(error) != str(choice.error):
            log.warning("The profile %s failed: %s", choice.name, error)
        now, choice.error = monotonic(), error
        choice.failed_at = now
        self._failures += 1
        self._troubled_since = min(self._troubled_since, now)
        self._not_before = now + pause_after(self._failures, choice.profile)
        if error.kind == "passing":
            choice.backoff.failed(error, began, choice.profile)
            choice.given_up = now + (error.wait or 0) >= self._deadline(choice)
        else:
            choice.empty_answers += error.kind == "empty"
            choice.given_up = error.kind != "empty" or choice.empty_answers >= EMPTY_ANSWERS

    def _deadline(self, choice: Choice[T]) -> float:
        patience, since, seconds = self._patience, self._troubled_since, choice.profile.retry_seconds
        if patience.hurried:
            is_limited = choice.cause and choice.cause.wait is not None
            return since + min(seconds, max(HURRIED_SECONDS, patience.for_rate_limits if is_limited else 0))
        if patience.in_bulk and choice.backoff.down_since:
            since = min(since, choice.backoff.down_since)
        return since + seconds

    async def _wait(self) -> Choice[T] | None:
        """Wait for the first profile that lets the caller through. None if none will in time."""
        patience, ticket = self._patience, Ticket()
        self._troubled_since = min(self._troubled_since, monotonic())
        queued: dict[Backoff, Choice[T]] = {}
        if patience.on_wait:
            patience.on_wait()
        patience.waiting = True
        try:
            while not ticket.done():
                now = monotonic()
                for each in self._choices:
                    each.given_up |= max(now, each.backoff.closed_until) >= self._deadline(each)
                if not (choices := self._preferred()):
                    return self._last_chance()
                if patience.on_delay and now >= self._began + LONG_WAIT:
                    patience.on_delay(choices[0].cause)
                for each in sorted(choices, key=lambda each: each.failed_at):  # They take turns.
                    if now >= self._not_before and each.backoff not in queued:
                        queued[each.backoff] = each
                        each.backoff.queue(ticket)
                await asyncio.wait([ticket], timeout=self._next_look(choices, now) - now)
            return queued[ticket.result()]
        finally:
            patience.waiting = False
            ticket.cancel()

    def _next_look(self, choices: list[Choice[T]], now: float) -> float:
        long_waits = self._began + LONG_WAIT, self._troubled_since + LONG_WAIT
        moments = self._not_before, *long_waits, *map(self._deadline, choices)
        return max(min(at for at in moments if at > now), now + 0.002)  # The loop's timers may be a little early.

    def _last_chance(self) -> Choice[T] | None:
        """A caller who hardly waits gets one attempt in any case, since the team may just have mended the fault."""
        hardly_waits = self._patience.hurried or self._patience.in_bulk
        return self._choices[0] if hardly_waits and not self._failures else None

    def _failure(self) -> ModelError:
        causes = {each.name: each.cause or ModelError("passing", "It was busy.") for each in self._choices}
        text = " ".join(f"Profile {name!r}: {cause}" for name, cause in causes.items())
        return ModelError("overflow" if self._is_too_long() else next(iter(causes.values())).kind, text)
