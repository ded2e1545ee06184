"""What goes into the engine from a channel, and what comes out."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from engine.messages.parts import Card, Choice

Category = Literal["image", "audio", "file"]
Status = Literal["running", "queued", "appended", "answered", "stopped", "failed", "refused", "with_staff"]
Role = Literal["user", "assistant", "staff", "notice", "prompt"]
"""A `prompt` begins a turn when no contact wrote. Only the team sees it."""
CutBy = Literal["length", "content_filter"]
"""What ended a model's text before its end: the output limit, or the provider's filter."""

OPEN_STATUSES = ("running", "queued", "appended")

Address = dict[str, Any]
"""Where a reply goes. Only the adapter reads it, but for "to": each distinct "to" gets a reply once."""


BACKGROUND = "text/x-background"
"""The media type of text that the platform holds about a message, such as the thread above it.

The adapter downloads it like a file, after the acknowledgement. The input settings do not apply to it.
"""


class Attachment(Struct, frozen=True, omit_defaults=True):
    name: str
    media_type: str
    size: int | None = None
    id: str | None = None
    """The stored file. An adapter leaves it out."""
    source: str | None = None
    """What the adapter needs to download it. Never a URL with one of our tokens in it."""


def shown(attachments: tuple[Attachment, ...] | None) -> tuple[Attachment, ...]:
    """The attachments as people see them."""
    return tuple(replace(each, source=None) for each in attachments or () if each.media_type != BACKGROUND)


class Origin(Struct, frozen=True):
    """The channel that a message came through, and that channel's limits."""

    agent: str
    channel: str
    """A channel's name, or that of a built-in one."""
    can_refuse: bool = False
    """Whether the sender waits for an error. If not, a refused message is stored and a notice sent."""
    messages_per_minute: int | None = None
    caller: str | None = None
    """Whom `messages_per_minute` counts, if not each contact."""
    daily_tokens: int | None = None
    budget: str | None = None
    """The name under which tokens count towards `daily_tokens`."""
    platform: str | None = None
    """The channel's kind, which the model is told."""


class Page(Struct, frozen=True, omit_defaults=True):
    url: str
    title: str = ""


class Circumstances(Struct, frozen=True, omit_defaults=True):
    """When, where and from whom a message came."""

    at: float
    platform: str | None = None
    language: str | None = None
    name: str | None = None
    verified: bool = False
    """The organisation vouches for the person, and so for the name."""
    page: Page | None = None
    context: dict[str, Any] | None = None


class Inbound(Struct, frozen=True):
    """The one type of inbound message, whatever the platform."""

    key: str
    """The session, as the channel names it."""
    text: str
    attachments: tuple[Attachment, ...] = ()
    dedupe: str | None = None
    """The same for every delivery of this message, and different for all others of the channel."""
    fingerprint: str | None = None
    """If given, a redelivery with another fingerprint is a conflict."""
    user_id: str | None = None
    user_name: str | None = None
    is_group: bool = False
    language: str | None = None
    verified_user: str | None = None
    """The organisation's own name for the person, on the word of its own server. It is fixed with the session."""
    address: Address | None = None
    """None where the caller reads the reply from a stream."""
    earlier: tuple[tuple[Literal["user", "assistant"], str], ...] = ()
    """What was said before, as the context of a session that this message creates."""
    quiet_seconds: float = 0
    """More may follow at once, as in an album. Its turn asks the model only after so long a silence."""
    page: Page | None = None
    """The web page on which the person wrote."""
    context: dict[str, Any] | None = None
    """What the site or the caller adds for the model, such as the product in view. It counts as unverified."""
    choice: str | None = None
    """The id of the choice that the person has pressed. The text is then ignored."""
    sees_numbers: bool = False
    """Choices reach this person as numbered text, so a typed number can be a press."""
    written_at: float | None = None
    """When it was written, if the platform says so. What was written before a question cannot answer it."""
    last_question: str | None = None
    """If the sender's chat tells: the only question that a typed label can answer, or "" for none.

    It is named by the id of its reply, or of one of its choices.
    """
    platform_user: str | None = None
    """The organisation's own name for the person, if the platform has verified it. It holds until the next message."""


class Signal(Struct, frozen=True):
    """Something that happened on the platform, and is no message for the model."""

    key: str
    action: Literal["greet", "new", "stop", "move", "takeover", "handback", "link"]
    """
    - greet: send the greeting, starting the session if there is none.
    - new: the contact's next message starts a new session.
    - stop: end the running turn.
    - move: the session goes on under `new_key`, at `address`.
    - takeover: a person owns the conversation on the platform, and may have written `text` to the contact.
    - handback: the platform has given it back to the bot. A takeover in our own console stays.
    - link: the person has brought the code `text`, which links them to a contact on another channel.
    """
    dedupe: str | None = None
    """Shares one namespace with the messages'."""
    user_id: str | None = None
    user_name: str | None = None
    is_group: bool = False
    language: str | None = None
    address: Address | None = None
    new_key: str | None = None
    text: str | None = None


class CacheUsage(Struct, frozen=True):
    """The prompt tokens that came from the provider's cache, and those that went into it."""

    cached_tokens: int = 0
    cache_write_tokens: int = 0


class Usage(Struct, frozen=True):
    """Tokens, as the model's server reported them."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    prompt_tokens_details: CacheUsage | UnsetType = UNSET
    """In a reply for which the provider has reported any."""


class Delivery(Struct, frozen=True, omit_defaults=True):
    status: Literal["pending", "sending", "sent", "unconfirmed", "failed", "cancelled", "unseen", "seen"]
    """The last two are for what the staff write to a visitor, who reads it from the session."""
    resent: bool = False
    """A part was sent again after an attempt with an unknown outcome, so it may have arrived twice."""
    error: str | None = None


class Receipt(Struct, frozen=True, omit_defaults=True):
    """What became of one inbound message."""

    id: str
    status: Status
    reply_id: str | None = None
    version: int | None = None
    reason: str | None = None
    """Why it was refused or failed."""
    delivery: Delivery | None = None


class Reply(Struct, frozen=True):
    id: str
    text: str
    version: int | None
    """None for a draft."""
    usage: Usage
    ending: Literal["complete", "stopped", "limit", "cut_off"] = "complete"
    cut_by: CutBy | None = None
    choices: tuple[Choice, ...] = ()
    """A confirmation's first choice is yes."""
    cards: tuple[Card, ...] = ()
    attachments: tuple[Attachment, ...] = ()


class Failure(Struct, frozen=True):
    """A turn that ended without a reply. `message` is the notice for the contact."""

    reply_id: str
    code: str
    message: str


class Message(Struct, frozen=True, omit_defaults=True):
    id: str
    role: Role
    text: str
    created_at: float
    attachments: tuple[Attachment, ...] = ()
    speaker: str | None = None
    receipt: Receipt | None = None
    version: int | None = None
    delivery: Delivery | None = None
    reply_id: str | None = None
    """In the event of a notice that a running reply takes long: that reply."""
    choices: tuple[Choice, ...] = ()
    choices_open: bool = False
    """One of the choices can still be pressed."""
    cards: tuple[Card, ...] = ()


class Outgoing(Struct, frozen=True, omit_defaults=True):
    """A reply, notice or staff message on its way through the outbox."""

    id: str
    role: Role
    text: str
    session_key: str
    receipts: tuple[Receipt, ...] = ()
    reply: Reply | None = None
    """The reply, with its own text left empty."""
    reason: str | None = None
    """Which notice this is."""
    transfer: Literal["staff", "bot"] | None = None
    """Whom the platform is to give the conversation to, after the text."""
    stopped: bool = False
    """The reply was stopped. Only its first part is sent, which may have to take the place of a preview."""
    choices: tuple[Choice, ...] = ()
    cards: tuple[Card, ...] = ()
    attachments: tuple[Attachment, ...] = ()
