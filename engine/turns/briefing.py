"""What an ability looks up for the model without being asked."""

from typing import NamedTuple, Protocol

from engine.messages import Entry
from engine.sessions import Details


class Brief(NamedTuple):
    text: str = ""
    """It ends the system message, and never enters the history."""
    excerpt: str = ""
    """The best of it, on one line."""


class Briefing(Protocol):
    """Belongs to one turn."""

    async def brief(self, limit: int) -> Brief:
        """Asked before each request, when all new messages are in the history. At most `limit` tokens."""

    def details(self, step: Entry) -> Details | None:
        """What to store with a step."""
