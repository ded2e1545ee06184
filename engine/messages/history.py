"""The entries of a session's history: what the model saw and did."""

import re
import secrets
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from engine.base.text import tokens
from engine.messages.parts import Cue, Presentation
from engine.messages.types import Attachment, Category, Circumstances

AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}
"""The audio that models take."""

REFUSED_RESULT = "The tool ran, but the model's provider refused its result."

PLACEHOLDER_MARK = secrets.token_hex(16)
"""Marks a placeholder in a request's body. It never leaves the process, so no text can hold it."""

_FRAMING_TOKENS = 4
_IMAGE_TOKENS = 1_100


class Call(Struct, omit_defaults=True):
    """A tool call. `arguments` is always a JSON object, so that every provider takes it back."""

    id: str
    name: str
    arguments: str
    fault: str | None = None
    """Why the model's own arguments could not be used."""
    extra: Any = None
    """The provider's signature, which it wants back."""
    runs: str | None = None
    """Set if the called tool only runs another, and names that one."""
    sent: str | None = None
    """For a tool with pins: the arguments that it gets, less any credential. The model never sees them."""
    held: bool = False
    """The tool has a rule, so the call itself can have no effect."""

    @property
    def shown_arguments(self) -> str:
        """What the team is shown."""
        return self.sent or self.arguments

    @property
    def tool(self) -> str:
        """The tool that the call runs, and that its unknown outcome holds back."""
        return self.runs or self.name


class Media(Struct):
    """Stored bytes that the model gets as they are. They are loaded only while a request is sent."""

    file_id: str
    name: str
    category: Category
    media_type: str
    size: int
    copy_from: int | None = None
    """Where the bytes begin in the file's copy for the model. None for the original."""
    content: bytes | None = None
    """The bytes themselves, if they are stored nowhere."""

    @property
    def placeholder(self) -> str:
        """Stands in a request's body for the base64 of the bytes."""
        return f"{PLACEHOLDER_MARK}{self.file_id}:{self.copy_from}{PLACEHOLDER_MARK}"

    @property
    def tokens(self) -> int:
        """A rough guess, since providers count by pixels, seconds and pages. One that disagrees will say so."""
        return _IMAGE_TOKENS if self.category == "image" else min(200 + self.size // 400, 4_000)


class Reference(Struct, frozen=True):
    """A passage that the model was given. Its text stays in its document."""

    number: int
    """The model cites the document by it."""
    base: str
    source: str
    document: str
    position: int
    digest: str
    """Of the passage's text."""


class Entry(Struct, omit_defaults=True):
    role: Literal["user", "assistant", "tool", "staff", "prompt", "briefing", "superseded"]
    """A `briefing` holds only facts, where they cannot join the entry before it."""
    text: str = ""
    reply_id: str | None = None
    """The turn that it belongs to. Compaction cuts only between turns."""
    seq: int = 0

    speaker: str | None = None
    attachments: tuple[Attachment, ...] = ()
    media: tuple[Media, ...] = ()
    """Never stored: a turn reads `attachments` into this and into the text."""

    circumstances: Circumstances | None = None
    facts: dict[str, str] = {}
    """The abilities' facts that were new at this entry."""
    passages: tuple[Reference, ...] = ()
    briefing: str = ""
    """Never stored: a turn words the three fields above into this."""

    calls: tuple[Call, ...] = ()
    provider: str | None = None
    """The endpoint that wrote `reasoning` and the calls' `extra`. No other is sent them."""
    reasoning: dict[str, Any] | None = None
    form: Literal["bare", "plain"] | None = None
    """`provider` gave this step only for a request without reasoning, or with the conversation as a plain record."""
    limit: int | None = None
    """`provider` gave this step only once the request was cut down to this many tokens."""

    call_id: str | None = None
    error: bool = False
    declined: bool = False
    """The call did not run, because the person did not allow it."""
    presents: Presentation | None = None

    cue: Cue | None = None
    withheld: str | None = None
    """For the team: what a guard has taken out of the text or of `presents`, and why."""


@lru_cache(1024)
def callable_name(name: str) -> str:
    """A tool's name with only the characters that providers take."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def entry_tokens(entry: Entry) -> int:
    size = _FRAMING_TOKENS + tokens(entry.text)
    if entry.briefing:
        size += _FRAMING_TOKENS * 2 + tokens(entry.briefing)
    if entry.speaker:
        size += tokens(entry.speaker)
    if entry.attachments or entry.media:
        size += _IMAGE_TOKENS * len(entry.attachments) + sum(media.tokens for media in entry.media)
    for call in entry.calls:
        size += _FRAMING_TOKENS * 4 + tokens(call.name) + tokens(call.arguments)
    if entry.reasoning:
        size += tokens(str(entry.reasoning))
    return size


def refused(entry: Entry) -> Entry | None:
    """What stands for an entry that the provider has refused. Of a message nothing is left."""
    if entry.role == "tool":
        text = entry.text if entry.cue or entry.presents else REFUSED_RESULT  # Those two are the server's own words.
    elif entry.role == "prompt" and entry.cue and entry.cue.action:
        text = entry.text.partition("\n")[0]  # The outcome, without the tool's result.
    else:
        return None
    return replace(entry, text=text, attachments=(), media=(), passages=())


def record_line(entry: Entry) -> str:
    """An entry for a model that reads about a conversation. As JSON, no text or name can pose as another's message."""
    fields = {
        "from": "person" if entry.role == "user" else entry.role,
        "name": entry.speaker,
        "result_of": entry.call_id,
        "briefing": entry.briefing,
        "text": entry.text,
        "attached": [file.name for file in entry.attachments or entry.media],
        "calls": [{"id": c.id, "tool": c.name, "arguments": msgspec.json.decode(c.arguments)} for c in entry.calls],
    }
    return msgspec.json.encode({name: value for name, value in fields.items() if value}).decode()


def reply_text(entries: list[Entry], reply_id: str) -> str:
    """The text of a turn's steps so far."""
    return "\n\n".join(e.text for e in entries if e.reply_id == reply_id and e.role == "assistant" and e.text)


def since_last_step(entries: list[Entry]) -> list[Entry]:
    """The entries after the model's last one, in order."""
    return list(takewhile(lambda entry: entry.role != "assistant", reversed(entries)))[::-1]


def calls_with_results(entries: Iterable[Entry]) -> list[tuple[Entry, Call, Entry | None]]:
    """Each call between its step and its first result. A model may use a call's id again in a later step."""
    found: list[tuple[Entry, Call, Entry | None]] = []
    waiting: dict[str | None, int] = {}
    for entry in entries:
        for call in entry.calls:
            waiting[call.id] = len(found)
            found.append((entry, call, None))
        if (place := waiting.pop(entry.call_id, None)) is not None:
            found[place] = (*found[place][:2], entry)
    return found


def unanswered_calls(entries: list[Entry]) -> tuple[Call, ...]:
    """The calls of the last step that have no result yet. Calls are answered in order."""
    for results, entry in enumerate(reversed(entries)):
        if entry.role != "tool":
            return entry.calls[results:]
    return ()
