"""What an adapter is. It receives, renders and sends; dedupe, order, retries, rates and locks lie outside it."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from channels.catch_up import Reading, Record
from engine.errors import NotFound
from engine.guard import Guard
from engine.messages import Address, Attachment, Card, Choice, Inbound, Outgoing, Signal
from engine.outcomes import Outcome, Sent
from engine.sessions.catch_ups import Gap

Part = TypeVar("Part")
"""One message as the platform takes it."""

Json = dict[str, Any]

UPLOAD_SECONDS = 120
"""How long an adapter lets the upload of one file take."""


@dataclass(frozen=True)
class Webhook:
    headers: Mapping[str, str]
    """The headers, by their names in lower case."""
    query: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Received:
    items: Sequence[Inbound | Signal] = ()
    """Empty for a request that is genuine but unreadable or unwanted. The platform gets 200 all the same."""
    answer: Json | None = None
    """The body of the acknowledgement."""


@dataclass(frozen=True)
class Shows:
    """What a platform can show beside text. Other choices and cards are written as text, and other files fail."""

    choices: bool = False
    cards: bool = False
    file_bytes: int = 0
    """The size of the largest file that it takes."""


@dataclass(frozen=True)
class Envelope:
    outgoing: Outgoing
    address: Address
    part: int
    """The part's place among the message's parts, from 0."""
    preview: Json | None = None
    """For a reply's first part: the last `Shown.state` of its preview, whose place the part takes."""
    file: Attachment | None = None
    """The file, if the part is one."""

    @property
    def marker(self) -> str:
        """An id that is the same for each attempt at one part, and different for all other parts."""
        return f"{self.outgoing.id}-{self.part}"


@dataclass(frozen=True)
class Rate:
    """One of the platform's limits: `burst` requests at once, then one every `seconds`."""

    key: str
    """What the limit applies to, such as one chat or the whole bot."""
    seconds: float
    burst: int = 1


@dataclass(frozen=True)
class Frame:
    """A running reply, to be shown as it stands."""

    address: Address
    reply_id: str
    text: str
    """The whole reply so far. It may be empty, the same as in the last frame, or no continuation of that."""
    state: Json | None
    """The last `Shown.state`."""
    resumed: bool = False
    """Another process began the reply, and may have shown more of it than `state` tells."""


@dataclass(frozen=True)
class Shown:
    state: Json | None = None
    """What the adapter must know of the preview later, such as its message's id. It outlasts a restart."""
    pause: float = 1
    """Seconds until the next frame. After a rate limit, the platform's own wait."""


class Host(Protocol):
    """The server, as one channel's adapter sees it."""

    guard: Guard
    webhook_url: str | None
    """Where the platform can reach this channel, if the server has a public URL."""

    async def accept(self, items: Sequence[Inbound | Signal]) -> None:
        """Returns once the items are on disk. Only then may the platform be told that they arrived."""

    async def press(self, press: Inbound) -> str | None:
        """`accept` for one press. Gives the choice's label if the press counted, so that its buttons may go."""

    async def accept_record(self, record: Record) -> None:
        """Accept a conversation that was read back from the platform, less what is known, answered or erased."""

    async def hold(self, bundle: str, item: Inbound, *, is_addressed: bool) -> Sequence[Inbound]:
        """Keep a message that counts only if one of its `bundle` is addressed to the bot. They may come in any order.

        It stays on disk for a minute or two. Gives no messages, or all of the bundle so far, to be accepted.
        """

    def listening(self) -> None:
        """Deliveries arrive from now on, so catching up may begin. Say so again after each interruption."""

    async def pace(self, rate: Rate) -> None:
        """Wait for a place under a limit of the platform, before a call that is no send."""

    async def recent_sessions(self) -> Mapping[str, float]:
        """When each session of the last week began, by its key. The one that was used last comes first."""

    async def last_sent(self, key: str) -> Sequence[str]:
        """The Markdown of the session's latest few sent messages, with their cards and choices as text."""

    async def knows(self, key: str) -> bool:
        """Whether the channel has a session with this key."""

    async def recall(self) -> Json:
        """What `keep` stored, such as the credentials of a bot that the adapter made. It is stored encrypted."""

    async def keep(self, state: Json) -> None: ...

    async def exclusively(self, work: Callable[[], Awaitable[None]]) -> None:
        """Run `work` on one replica at a time, such as polling, or creating something on the platform."""

    def report(self, problem: str | None) -> None:
        """Tell the operator what keeps the channel from working and what to do, or that it works."""


class Adapter(ABC, Generic[Part]):
    idempotent: ClassVar[bool] = False
    """The receiver drops a marker that it has seen, so a part can be sent as often as it takes."""
    takes_whole: ClassVar[bool] = False
    """The receiver is a program, to which `send` passes the message's choices, cards and files as data."""
    busy_status: ClassVar[int] = 503
    """The HTTP status for a webhook that cannot be stored now. It must make the platform try again."""
    catch_up_seconds: float | None = None
    """The least time between two calls of `missed`. None if the platform cannot be read back."""

    async def receive(self, webhook: Webhook) -> Received:
        """Verify, raising `Unauthorized` for a forgery, and normalise."""
        raise NotFound("not_found", "This channel takes no webhooks.")

    @abstractmethod
    def render(self, markdown: str) -> Sequence[Part]:
        """A pure function: the same text always gives the same parts, and an empty text none."""

    @abstractmethod
    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        """Make one attempt to send the part."""

    # The rest is optional.

    def shows(self, address: Address) -> Shows:
        """A pure function, which is asked for each message in either direction."""
        return Shows()

    def arrange(self, texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> Sequence[Part]:
        """Add to the rendered text what the platform `shows`. Pure, like `render`. The choices go in the last part."""
        raise NotImplementedError

    async def send_file(self, envelope: Envelope, file: Attachment, content: bytes) -> Outcome:
        """Make one attempt to send a file that the platform `shows`."""
        raise NotImplementedError

    async def run(self) -> None:
        """Register the webhook, or listen until cancelled. An error is reported, and `run` is called again."""

    async def missed(self, gap: Gap) -> AsyncIterator[Reading]:
        """Gives a `Reading` for each of the bot's conversations in which something may have happened in the gap."""
        return
        yield

    async def check(self) -> str:
        """Try the credentials and the set-up. Says what works, or raises `Upstream` with what to do."""
        return "It needs no outside service, and is ready."

    async def pause(self) -> None:
        """The last process is shutting down: have the platform route its customers elsewhere."""

    async def remove(self) -> None:
        """The channel is being deleted: undo its set-up on the platform."""

    async def close(self) -> None:
        """Release connections."""

    def rates(self, address: Address) -> Sequence[Rate]:
        """The limits that a part or a frame counts towards. Parts wait for them, and frames give way."""
        return ()

    async def find(self, envelope: Envelope) -> bool | None:
        """Whether a part with this marker has arrived, or None if the platform cannot tell."""
        return None

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        """The content of an attachment's `source`. The caller bounds size and time.

        Raises `Unavailable` for a failure that may pass, and otherwise `Upstream`.
        """
        raise NotImplementedError

    async def preview(self, frame: Frame) -> Shown:
        """Show typing, or the text so far. Called when the text has changed, and else every four seconds."""
        return Shown(pause=3600)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        """The turn is over. Unless a part has `replaced` the preview or will, take it away."""

    async def transfer(self, address: Address, *, to_staff: bool) -> Outcome:
        """Move the conversation to the platform's own staff, or back to the bot. One attempt."""
        return Sent()

    def address_of(self, chat: str) -> Address | None:
        """Where to post alerts, given the platform's id of a chat. None if the bot cannot write there unasked."""
        return None

    async def invitation(self, code: str) -> str | None:
        """A URL, or else a message to send to the bot, that comes back as the signal `link` with this code."""
        return None
