"""What the transactions hand to the process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct, json

from engine.briefing import Briefing
from engine.events import Event
from engine.history import Call, Entry
from engine.messages import Address, Receipt, Usage
from engine.profiles import Profile
from engine.snapshots import Snapshot

LEASE_SECONDS = 10

CALL_TOOL = "call_tool"
"""In a chat with too many tools to offer, it runs the one that its argument `name` says."""


class LockLost(Exception):
    """The session's fence has moved on. The former holder may write nothing more."""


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
    created_at: float = 0
    updated_at: float = 0

    def settle_failure(self) -> None:
        self.failed_after = self.failed_at = self.again = None


class Progress(Struct):
    """What a turn has spent. It outlives a crash, so that the limits hold for the whole reply."""

    steps: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    seconds: float = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    unreported_tokens: int = 0
    """An estimate for requests whose server reported no usage. It counts towards budgets only."""
    cost: float = 0
    """Each request at the prices of the profile that it went to."""
    first_token_ms: int | None = None

    @property
    def usage(self) -> Usage:
        return Usage(self.prompt_tokens, self.completion_tokens, self.prompt_tokens + self.completion_tokens)

    def spend(self, profile: Profile, prompt_tokens: int, completion_tokens: int, *, reported: bool) -> None:
        """Count one request. Tokens that its server has not `reported` are our estimate."""
        if reported:
            self.prompt_tokens += prompt_tokens
            self.completion_tokens += completion_tokens
        else:
            self.unreported_tokens += prompt_tokens + completion_tokens
        self.cost += profile.cost(prompt_tokens, completion_tokens)


@dataclass(slots=True)
class Work:
    """A won lock, with all that its turn needs."""

    session: Session
    snapshot: Snapshot
    kind: Literal["reply", "compaction"]
    fence: int
    reply_id: str
    first_seq: int
    progress: Progress
    crashes: int = 0
    resumed: bool = False
    """It carries on from an interrupted turn."""
    approved: str | None = None
    """The id of the waiting tool call that the person has just allowed."""
    summary: str = ""
    history: list[Entry] = field(default_factory=list)
    """The entries after the summary's cursor, this turn's included."""
    gather_up_to: int = 0
    """Waiting messages up to this place belong to the turn as well, as far as they fit."""
    unread: list[str] = field(default_factory=list)
    """The names of this turn's attachments that the model did not get."""
    partly_read: list[str] = field(default_factory=list)
    footers: Sequence[Callable[[str], str]] = ()
    briefing: Briefing | None = None

    @property
    def appends(self) -> bool:
        return self.kind == "reply" and self.snapshot.draft.message_mode == "APPEND"

    def tool_of(self, call: Call) -> str:
        """The tool that a call runs, and that its unknown outcome holds back."""
        named = self.snapshot.body.account and call.name == CALL_TOOL and json.decode(call.arguments).get("name")
        return named if named and isinstance(named, str) else call.name


@dataclass(slots=True)
class Change:
    """What a committed transaction did to a session."""

    session: Session
    events: list[Event] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    ended: str | None = None
    """The reply id of a turn that has ended."""
    begun: Work | None = None
    outgoing: bool = False
    """The outbox has something new."""
    receipt: Receipt | None = None
    """Of the message that was received, with the id of its first event."""
    first_event: int = 0
    duplicate: bool = False
