"""What an ability looks up for the model without being asked."""

from typing import Any, Protocol

from engine.history import Entry


class Briefing(Protocol):
    """Of one turn. Its text ends the system message, and never enters the history."""

    async def text(self, limit: int) -> str:
        """Asked before each request, when all new messages are in the history. At most `limit` tokens."""

    def data(self, step: Entry) -> dict[str, Any] | None:
        """What to store with a step, as a tool's `data` is stored with its result. It must not block."""
