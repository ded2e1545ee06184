"""What a session tells those who watch it."""

from typing import Any, Literal

from msgspec import Struct

from engine.messages.types import Failure, Message, Receipt, Reply


class Text(Struct, frozen=True):
    """More of a running reply (`delta`), or all of it so far (`reset`)."""

    reply_id: str
    text: str


class Activity(Struct, frozen=True, omit_defaults=True):
    """A tool call of a running turn. For the team's eyes only."""

    reply_id: str
    call_id: str
    tool: str
    arguments: str
    state: Literal["running", "done", "error", "declined"]
    result: str | None = None


class Pause(Struct, frozen=True, omit_defaults=True):
    """A turn waits for its person."""

    reply_id: str
    reason: Literal["interrupted", "question"]
    text: str
    """The reply so far."""
    call_id: str | None = None
    """The tool call that the question is about. It has not run."""
    question: dict[str, Any] | None = None


class Resumed(Struct, frozen=True):
    reply_id: str


class Ownership(Struct, frozen=True):
    with_staff: bool


class ChoicesClosed(Struct, frozen=True, omit_defaults=True):
    """A reply's choices can no longer be pressed."""

    reply_id: str
    pressed: str | None = None


class Event(Struct, frozen=True):
    name: str
    data: Any
    id: int | None = None
    """Counts a session's committed events. Live ones have none."""


def ended_reply(event: Event) -> str | None:
    """The id of the reply that this event ends."""
    data = event.data
    return data.id if isinstance(data, Reply) else data.reply_id if isinstance(data, Failure) else None


COMMITTED: dict[str, type[Struct]] = {
    "message": Message,
    "prompt": Message,
    "receipt": Receipt,
    "reply": Reply,
    "error": Failure,
    "ownership": Ownership,
    "choices_closed": ChoicesClosed,
    "pause": Pause,
    "resume": Resumed,
}

PUBLIC = frozenset({*COMMITTED, "delta", "reset"} - {"prompt"})
"""The events that a contact or an API client may see."""
