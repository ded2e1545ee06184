"""What an ability looks up for the model without being asked."""

from typing import NamedTuple, Protocol

from engine.messages import Entry
from engine.sessions import Details


class Brief(NamedTuple):
    text: str = ""
    """The text ends the system message, and never enters the history."""
    excerpt: str = ""
    """The best of the text, on one line."""


class Briefing(Protocol):
    """Looks things up for one turn."""

    async def brief(self, limit: int) -> Brief:
        """Asked before each request, when all new messages are in the history. At most `limit` tokens."""

    def details(self, step: Entry) -> Details | None:
        """What to store with a step."""
