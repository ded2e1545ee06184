"""The contract of an ability, which gives an agent prompt text and tools. The turn loop knows none by name."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from sqlalchemy import Connection

from engine.agents import Draft, Freezer, Outside, Snapshot
from engine.messages import Call, Entry, Reference, built_in_channels
from engine.sessions import Details, Locked, Session, Work
from engine.store import Use
from engine.tools import Result, Tool


class Passages(Protocol):
    """Finds passages for one turn, and knows the text of those that its history refers to."""

    excerpt: str
    """The best that `look_up` has found, on one line."""

    async def look_up(self, limit: Callable[[], int]) -> tuple[Reference, ...]:
        """Asked before each request. Passages for the messages that have just joined, of at most `limit` tokens."""

    def quote(self, reference: Reference) -> str | None:
        """The passage as the model reads it. None if its document no longer has it."""

    def details(self, step: Entry) -> Details | None:
        """What to store with a step."""


@dataclass(frozen=True, kw_only=True)
class Deferred(Result):
    """A tool's result that only a transaction can give. That same transaction stores it, so no crash can part them."""

    write: Callable[[Locked], Result]


@dataclass(frozen=True)
class Offer:
    prompt: str = ""
    """Follows the persona in the system message. It must be the same in every turn: what varies goes into `facts`."""
    tools: Sequence[Tool] = ()
    verified: Mapping[str, Any] = field(default_factory=dict)
    """Facts about the contact that the organisation vouches for, by name."""
    footers: Sequence[Callable[[str], str]] = ()
    """Each is given the finished reply, and may give a paragraph to put below it. It must not block."""
    persona: str = ""
    """Stands in for the snapshot's persona. Once the offers are merged, it is always set."""
    question: Callable[[Tool, Call], Awaitable[dict[str, Any] | None]] | None = None
    """Set in `adjust`. Asked before each call: any answer pauses the turn, and is shown to the person."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Lines for the model, each under a key that it does not see. A line enters the history when it is new or changed.

    An empty line says that the fact no longer holds. A key that is left out is taken out of the history.
    """
    passages: Passages | None = None
    """One ability at most may set it."""

    def verified_in(self, session: Session) -> Mapping[str, Any]:
        """The verified facts on which tools may act. There are none in a group, or in a question of the team's own."""
        if session.is_group or session.channel == built_in_channels.TEAM:
            return {}
        facts = {"user": session.vouched_user, **self.verified}
        return {name: value for name, value in facts.items() if value not in (None, "")}  # An empty filter matches all.

    @classmethod
    def merged(cls, persona: str, offers: Sequence["Offer"]) -> "Offer":
        return cls(
            "\n\n".join(offer.prompt for offer in offers if offer.prompt),
            [tool for offer in offers for tool in offer.tools],
            {name: value for offer in offers for name, value in offer.verified.items()},
            [footer for offer in offers for footer in offer.footers],
            next((offer.persona for offer in offers if offer.persona), persona),
            facts={key: line for offer in offers for key, line in offer.facts.items()},
            passages=next((offer.passages for offer in offers if offer.passages), None),
        )


class Ability:
    name: ClassVar[str]

    tool_names: ClassVar[tuple[str, ...]] = ()
    """The built-in tools that it may offer."""

    title: ClassVar[str] = ""
    """What a list of changes calls one of the things that it freezes."""

    is_private: ClassVar[bool] = False
    """Whether what it freezes is the agent's alone, so that `restore` changes no other agent."""

    def is_on(self, draft: Draft) -> bool:
        """Whether the draft asks for this ability."""
        return False

    def serves(self, snapshot: Snapshot) -> bool:
        """Whether this ability takes part in the snapshot's turns."""
        return self.is_on(snapshot.draft)

    def freeze(self, freezer: Freezer, draft: Draft) -> Any:
        """Check the settings, and give what the snapshot keeps beside them, as JSON values."""

    def comparable(self, conn: Connection, was: Any, now: Any) -> tuple[Any, Any]:
        """Two different results of `freeze`, as a person should read them. One that is missing is `{}`."""
        return was, now

    def restore(self, conn: Connection, agent: str, draft: Draft, frozen: Any) -> None:
        """Make `freeze` give `frozen` again. Asked if it `is_private`, when a version is copied to the draft."""

    def keeps(self, conn: Connection, use: Use) -> bool:
        """Whether `use` is not a resource but a thing of this ability's own, and still exists. Asked at rollback."""
        return False

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        """What only an outside service can reveal. Asked before a publish or its review, if it is on in either."""
        return Outside()

    async def offer(self, work: Work) -> Offer:
        """Asked at the start of each turn for which the ability is on, and after a verification within it."""
        return Offer()

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        """Asked after `offer`, with what all abilities offer together. An ability may change any of that."""
        return offer
