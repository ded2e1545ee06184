"""Errors whose message is meant for the person who caused them."""

from typing import Any


class Problem(Exception):
    """A request that was refused. `details` stand beside `code` and `message` in the answer."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details


class Malformed(Problem):
    """The input could not be read."""


class Invalid(Problem):
    """The input was read, but a value is not allowed."""


class Unauthorized(Problem):
    """The caller is not known."""


class Forbidden(Problem):
    """The caller is known, but lacks the right."""


class NotFound(Problem):
    pass


class Conflict(Problem):
    """The request does not fit the current state."""


class TooLarge(Problem):
    pass


class TooSlow(Problem):
    """The input did not arrive in time."""


class TooMany(Problem):
    """A rate limit, queue or budget is used up."""


class Upstream(Problem):
    """An outside service failed."""


class Unavailable(Problem):
    """The request may succeed later, and has changed nothing."""


class StartError(Exception):
    """The server cannot start; the message says what to do."""
