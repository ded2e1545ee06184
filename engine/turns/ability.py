"""The contract of an ability, which gives an agent prompt text and tools. The turn loop knows none by name."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from sqlalchemy import Connection

from engine.agents import Draft, Freezer, Snapshot
from engine.messages import Call
from engine.sessions import Work
from engine.store import Use
from engine.tools import Tool
from engine.turns.briefing import Briefing


@dataclass(frozen=True)
class Offer:
    prompt: str = ""
    """Follows the persona in the system message."""
    tools: Sequence[Tool] = ()
    verified: Mapping[str, Any] = field(default_factory=dict)
    """Facts about the contact that the organisation vouches for, by name."""
    footers: Sequence[Callable[[str], str]] = ()
    """Each is given the finished reply, and may give a paragraph to put below it. It must not block."""
    persona: str = ""
    """Stands in for the snapshot's persona. Once the offers are merged, it is always set."""
    question: Callable[[Tool, Call], Awaitable[dict[str, Any] | None]] | None = None
    """Set in `adjust`. Asked before each call: any answer pauses the turn, and is shown to the person."""
    briefing: Briefing | None = None
    """What the ability looks up before each request. A turn has one briefing at most."""

    @classmethod
    def merged(cls, persona: str, offers: Sequence["Offer"]) -> "Offer":
        return cls(
            "\n\n".join(offer.prompt for offer in offers if offer.prompt),
            [tool for offer in offers for tool in offer.tools],
            {name: value for offer in offers for name, value in offer.verified.items()},
            [footer for offer in offers for footer in offer.footers],
            next((offer.persona for offer in offers if offer.persona), persona),
            briefing=next((offer.briefing for offer in offers if offer.briefing), None),
        )


class Ability:
    name: ClassVar[str]

    tool_names: ClassVar[tuple[str, ...]] = ()
    """The built-in tools that it may offer."""

    def is_on(self, draft: Draft) -> bool:
        """Whether the draft asks for this ability."""
        return False

    def serves(self, snapshot: Snapshot) -> bool:
        """Whether this ability takes part in the snapshot's turns."""
        return self.is_on(snapshot.draft)

    def freeze(self, freezer: Freezer, draft: Draft) -> Any:
        """Check the settings, and give what the snapshot keeps beside them, as JSON values."""

    def keeps(self, conn: Connection, use: Use) -> bool:
        """Whether `use` is not a resource but a thing of this ability's own, and still exists. Asked at rollback."""
        return False

    async def inspect(self, draft: Draft) -> list[str]:
        """The problems that only an outside service can reveal. Asked before publishing."""
        return []

    async def published(self, agent: str, draft: Draft) -> None:
        """Told once the draft that `inspect` was asked about has been published."""

    async def offer(self, work: Work) -> Offer:
        """Asked at the start of each turn for which the ability is on."""
        return Offer()

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        """Asked after `offer`, with what all abilities offer together. An ability may change any of that."""
        return offer
