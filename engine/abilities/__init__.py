"""An ability gives an agent prompt text and tools. The turn loop does not know any of them by name.

Each module or folder of this package is one ability, and names its class `ABILITY`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from sqlalchemy import Connection

from engine import plugins, resources
from engine.briefing import Briefing
from engine.config import Config
from engine.history import Call
from engine.resources import R, Use
from engine.tools import Tool

if TYPE_CHECKING:
    from engine.engine import Engine
    from engine.sessions.work import Work
    from engine.snapshots import Snapshot


@dataclass
class Freezer:
    """Collects what a draft depends on, and what is wrong with it."""

    conn: Connection
    agent: str
    uses: list[Use] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def use(self, setting: str, model: type[R], name: str) -> R | None:
        """The named resource without its secrets. It cannot be deleted while the snapshot is live."""
        if resource := resources.without_secrets(self.conn, model, name):
            self.uses.append(Use(kind=model.resource_kind, name=name, url=resource.endpoint))
        else:
            self.problems.append(f"{setting}: there is no {model.resource_kind} named {name!r}")
        return resource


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
    """Stands in for the snapshot's. Once the offers are merged, it is always set."""
    question: Callable[[Tool, Call], Awaitable[dict[str, Any] | None]] | None = None
    """For a chat, set in `adjust`. Asked before each call: any answer pauses the turn, and is shown to the person."""
    briefing: Briefing | None = None
    """A turn has one at most."""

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

    Settings: ClassVar[type[Config]]
    """The fields that it adds to a draft. The `draft` that its methods get has them."""

    tool_names: ClassVar[tuple[str, ...]] = ()
    """The built-in tools that it may offer."""

    has_last_word: ClassVar[bool] = False
    """Its `adjust` comes after all others."""

    def __init__(self, engine: "Engine") -> None:
        self.engine = engine

    @staticmethod
    def is_on(draft: Any) -> bool:
        raise NotImplementedError

    def serves(self, snapshot: "Snapshot") -> bool:
        """Whether it takes part in the snapshot's turns. One that is for chats looks at `snapshot.body.account`."""
        return not snapshot.body.account and self.is_on(snapshot.draft)

    @staticmethod
    def freeze(freezer: Freezer, draft: Any) -> Any:
        """Check the settings, and give what the snapshot keeps beside them, as JSON values."""

    @staticmethod
    def keeps(conn: Connection, use: Use) -> bool:
        """Whether `use` is not a resource but a thing of this ability's own, and still exists. Asked at rollback."""
        return False

    async def inspect(self, draft: Any) -> list[str]:
        """The problems that only an outside service can reveal. Asked before publishing."""
        return []

    async def published(self, agent: str, draft: Any) -> None:
        """Told once the draft that `inspect` was asked about has been published."""

    async def offer(self, work: "Work") -> Offer:
        """Asked at the start of each turn for which the ability is on."""
        return Offer()

    async def adjust(self, work: "Work", offer: Offer) -> Offer:
        """Asked next, with what all abilities offer together. It may change any of that."""
        return offer

    async def start(self) -> None:
        """Begin background work."""

    async def close(self) -> None:
        """Release connections."""


@cache
def installed() -> tuple[type[Ability], ...]:
    return tuple(module.ABILITY for module in plugins.modules(__name__))
