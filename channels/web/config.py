"""What the widget and the sharing page have in common."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field, StringConstraints, field_validator

from channels.config import Channel
from channels.contract import Adapter, Envelope, Host
from channels.web import wording
from channels.web.wording import WORDS, Wording
from engine.base.config import worded
from engine.base.ids import digest
from engine.base.languages import Catalogue, Language, only_known
from engine.contacts.attributes import Signed
from engine.errors import Unauthorized
from engine.messages import Origin
from engine.outcomes import Outcome, Sent
from engine.sessions import seen

Theme = Literal["auto", "light", "dark"]
Position = Literal["right", "left"]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Greeting = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Suggestions = Annotated[list[Line], Field(max_length=6)]

SHORTEST_TOKEN = 32


class Visitor(Struct, frozen=True):
    key: str
    """Names the visitor's session. An anonymous visitor's can never be a verified one's."""
    verified_user: str | None = None
    name: str | None = None
    signed: Signed | None = None
    expires_at: float | None = None
    """When their identity or link ends."""


class Look(Struct):
    """What anyone who finds the channel may know of it."""

    title: str | dict[str, str] | None
    color: str
    on_color: str
    theme: Theme
    wording: Wording
    position: Position | None = None


class WebChannel(Channel):
    title: Line | dict[Language, Line] | None = None
    """The heading of the chat. Like the greeting and the suggestions, it may be given by language."""
    greeting: Greeting | dict[Language, Greeting] | None = None
    """Markdown that opens the chat. The model does not see it. An empty text shows none."""
    suggestions: Suggestions | dict[Language, Suggestions] = Field(default_factory=list)
    """Questions that a new visitor can send with a click."""
    color: str = Field("#2f54eb", pattern=worded(r"^#([0-9a-fA-F]{3}){1,2}$", "must be a hex colour, such as #2f54eb"))
    """The accent colour. Text on it is black or white, whichever is easier to read."""
    theme: Theme = "auto"
    """With `auto` it follows the visitor's system."""
    language: Language | None = None
    """Of the chat's own words, such as `fr`. By default it follows the page or the browser."""
    words: dict[str, dict[Language, Word]] = Field(default_factory=dict)
    """Your own wording of those, by word and language."""
    address_messages_per_minute: int = Field(60, ge=1, le=1_000_000)
    """How many messages all the visitors at one network address may send."""
    address_messages_per_day: int = Field(500, ge=1, le=10**9)
    """The same, for 24 hours from that address's first message."""
    address_streams: int = Field(200, ge=1, le=1_000_000)
    """How many chats the visitors at one network address may have open at once, on each replica."""
    address_upload_megabytes_per_day: int = Field(250, ge=1, le=10**6)
    """How much the visitors at one network address may upload."""

    @field_validator("words")
    @classmethod
    def _known_words(cls, words: Catalogue) -> Catalogue:
        return only_known(words, WORDS, "word")

    @property
    def endpoint(self) -> str:
        return ""  # A web channel sends its secrets nowhere.

    def origin(self, name: str) -> Origin:
        return replace(super().origin(name), can_refuse=True)

    def adapter(self, host: Host) -> Adapter[Any]:
        return _NothingToSend()

    def look(self, demanded: str | None, wished: Sequence[str | None], of_notices: Collection[str]) -> Look:
        """The site has `demanded` a language, and the page and the browser have `wished` for others."""
        texts = self.title, self.greeting, self.suggestions, *self.words.values()
        added = {*of_notices, *(language for each in texts if isinstance(each, dict) for language in each)}
        chosen = wording.choose([demanded, self.language, *wished], {*added, self.language or "en"}, self.words)
        return Look(self.title, self.color, _readable_on(self.color), self.theme, chosen)

    def admit(self, name: str, token: str, headers: Mapping[str, str]) -> Visitor:
        """Who sends a request with this bearer token. Raises a `Problem` for one who may not."""
        if len(token) < SHORTEST_TOKEN:
            raise Unauthorized("unauthorized", f"Send a random bearer token of {SHORTEST_TOKEN} or more characters.")
        return Visitor(f"{seen.ANONYMOUS}{digest(token)[:32]}")


def _readable_on(color: str) -> str:
    """Black or white, whichever has the higher contrast by WCAG 2."""
    digits = color[1:] if len(color) == 7 else "".join(digit * 2 for digit in color[1:])
    parts = [byte / 255 for byte in bytes.fromhex(digits)]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"


class _NothingToSend(Adapter[str]):
    """A visitor's messages have no address, so no reply enters the outbox."""

    def render(self, markdown: str) -> Sequence[str]:
        return ()

    async def send(self, envelope: Envelope, part: str) -> Outcome:
        return Sent()
