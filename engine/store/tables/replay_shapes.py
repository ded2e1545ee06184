"""What cases and replays store."""

from typing import Any, Literal

from msgspec import Struct

from engine.messages import Entry, Usage, Verification

HAND_OFF = "hand_off"

NO_RECORDING = "No result is available for this call. Do not try it again, and go on without it."

ERASED = "erased"
"""The revision of a case that has gone with its session. Its name stays, or the checks would grow fewer unnoticed."""
WHY_ERASED = "Its session was erased or has expired. Write the case anew, or delete it."


class Recording(Struct):
    """What a tool gave."""

    tool: str
    arguments: dict[str, Any]
    result: str
    error: bool = False
    exact: bool = True
    """If not, a call may have further arguments."""
    answer: dict[str, Any] | None = None
    """Of a verifying tool, the fields that decided. `result` may lack them."""

    def fits(self, arguments: dict[str, Any]) -> bool:
        if self.exact:
            return arguments == self.arguments
        return all(name in arguments and arguments[name] == value for name, value in self.arguments.items())


class Scene(Struct, omit_defaults=True):
    """All that a turn started from."""

    input: list[Entry]
    earlier: list[Entry] = []
    data: dict[int, Any] = {}
    """What the earlier tool results held beside their text, by their places."""
    summary: str = ""
    recordings: list[Recording] = []
    language: str | None = None
    is_group: bool = False
    verified_user: str | None = None
    attributes: dict[str, tuple[Any, bool]] = {}
    """Each value, and whether it was verified."""
    key_events: list[dict[str, str | bool]] = []
    verification: Verification | None = None
    """One in the chat that held when the turn began."""


class ToolUse(Struct):
    tool: str
    arguments: str
    result: str
    outcome: Literal["ran", "failed", "recorded", "diverged", "held"]
    """In a replay only built-in reads run. Any other call is `recorded` or, without a recording, `diverged`.

    A call is `held` if a rule has kept it from running.
    """
    action: str | None = None
    """The status of its action, if it became one."""
    asked_confirmation: bool = False
    asked_approval: bool = False


class Source(Struct):
    document: str
    title: str
    link: str | None


class Side(Struct):
    """What one turn did."""

    status: str
    """As in a session's turns, such as `answered`, `limit` or `failed`."""
    text: str
    cause: str | None
    version: int | None
    """None for a draft."""
    calls: list[ToolUse]
    cites: list[Source]
    handed_off: bool
    usage: Usage
    cost: float
    seconds: float


class Verdict(Struct):
    expectation: str
    passed: bool
    judge: str | None = None
    """Set where it is model-judged: the profile."""
    reason: str | None = None
