"""What a transaction on a session gives to the process: the session's row, a turn's work, and what has changed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Concatenate, Literal, Protocol, Self

from msgspec import Struct
from sqlalchemy import Connection

from engine.agents import Snapshot
from engine.messages import Address, Entry, Event, Pause, Question, Receipt, Verification
from engine.store import P
from engine.usage import Progress

LEASE_SECONDS = 10


class LockLost(Exception):
    """The session's fence has moved on. The turn that had it may write nothing more."""


class Session(Struct):
    """A row of `sessions`, column by column."""

    id: str
    agent: str | None
    channel: str
    key: str
    user_id: str | None = None
    user_name: str | None = None
    verified_user: str | None = None
    is_group: bool = False
    language: str | None = None
    address: Address | None = None
    budget: str | None = None
    pinned_snapshot_id: str | None = None
    with_staff: bool = False
    transferred: bool = False
    greeted: bool = False
    quiet_until: float = 0
    fence: int = 0
    reply_id: str | None = None
    stopping: bool = False
    waiting: int = 0
    last_seq: int = 0
    last_event: int = 0
    last_refusal: str | None = None
    cursor: int = 0
    unsure_tools: dict[str, int | None] = {}
    """Tools with an unknown outcome, each with the place of the reply that followed, once there is one."""
    failed_after: int | None = None
    """Set while failed messages wait for an answer: the place at which the first of their turns began."""
    failed_at: float | None = None
    """When the last of those turns ended."""
    again: str | None = None
    """The request to answer them again: "queued", then the id of its reply or the code of its refusal."""
    questions: tuple[Question, ...] | None = None
    """The replies whose choices can still be pressed, oldest first."""
    platform_user: str | None = None
    """The organisation's own name for the person, if their platform had verified it at their latest message."""
    verification: Verification | None = None
    created_at: float = 0
    updated_at: float = 0

    @property
    def vouched_user(self) -> str | None:
        return self.verified_user or self.platform_user

    def settle_failure(self) -> None:
        self.failed_after = self.failed_at = self.again = None


class Details(Struct, frozen=True):
    """What is stored beside a step or a tool's result. The model never gets it."""

    data: Any = None
    whole_text: str | None = None
    """The whole text of a result, which the history may hold only in part."""
    unanswered: str | None = None
    """What a tool was asked for and did not find. The team is shown the contact's question."""


@dataclass(slots=True)
class Work:
    """All that a turn needs, from the transaction in which it has won the session's lock."""

    session: Session
    snapshot: Snapshot
    kind: Literal["reply", "compaction", "action"]
    """An `action` is no turn. It only asks the abilities for the tool that runs a stored call."""
    fence: int
    reply_id: str
    first_seq: int
    progress: Progress
    crashes: int = 0
    resumed: bool = False
    """The turn carries on from an interrupted one."""
    approved: Pause | None = None
    """The pause whose tool call the person has just allowed."""
    summary: str = ""
    history: list[Entry] = field(default_factory=list)
    """The entries after the summary's cursor, this turn's included."""
    gather_up_to: int = 0
    """Waiting messages up to this place belong to the turn as well, as far as they fit."""
    unread: list[str] = field(default_factory=list)
    """The names of this turn's attachments that the model did not get."""
    partly_read: list[str] = field(default_factory=list)
    footers: Sequence[Callable[[str], str]] = ()
    recorded: Progress = field(default_factory=Progress)
    """The progress as it was last written to the turn's row."""

    @property
    def appends(self) -> bool:
        return self.kind == "reply" and self.snapshot.draft.message_mode == "APPEND"


@dataclass(slots=True)
class Change:
    """What a committed transaction did to a session."""

    session: Session
    events: list[Event] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    ended: str | None = None
    """The reply id of a turn that has ended."""
    spent: Progress | None = None
    """What that reply has spent, unless it has only paused."""
    begun: Work | None = None
    outgoing: bool = False
    """The outbox has something new."""
    action_may_run: bool = False
    receipt: Receipt | None = None
    """The receipt of the message that was received. `first_event` is the id of the first event about it."""
    first_event: int = 0
    duplicate: bool = False


class Pulse(Struct, array_like=True):
    """The columns of a session that its turn and its watchers must keep up with."""

    id: str
    fence: int
    reply_id: str | None
    stopping: bool
    waiting: int
    last_event: int
    quiet_until: float
    updated_at: float

    @classmethod
    def of(cls, s: Session) -> Self:
        return cls(s.id, s.fence, s.reply_id, s.stopping, s.waiting, s.last_event, s.quiet_until, s.updated_at)


class Transact(Protocol):
    """Commits a transaction on a session and acts on its `Change`, even if the caller stops waiting."""

    def __call__(
        self, transaction: Callable[Concatenate[Connection, P], Change], /, *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[Change]: ...
