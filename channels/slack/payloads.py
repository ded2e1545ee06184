"""What Slack sends, as far as we read it."""

import re
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

Id = Annotated[str, Meta(pattern=r"^[\w.-]{0,100}\Z")]

MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_TIME = re.compile(r"[0-9]+\.[0-9]+")
_CONTROL = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


class File(Struct):
    id: str = ""
    name: str | None = None
    mimetype: str | None = None
    subtype: str | None = None
    size: int | None = None
    url_private: str | None = None
    url_private_download: str | None = None

    @property
    def url(self) -> str | None:
        """Where the file can be downloaded. None for the stub that a channel shared with another organisation gives."""
        return self.url_private_download or self.url_private


class Card(Struct):
    """One of a message's `attachments`: a forwarded message, a link's preview, or all that an older app posts."""

    is_share: bool | None = None
    author_name: str | None = None
    text: str | None = None
    fallback: str | None = None


class Metadata(Struct):
    event_payload: dict[str, object] = {}


class Event(Struct):
    """An event of the Events API, or a message as the history gives it."""

    type: str = "message"
    subtype: str | None = None
    channel: Id = ""
    channel_type: str | None = None
    ts: Id = ""
    thread_ts: Id | None = None
    reply_count: int = 0
    event_ts: Id = ""
    user: Id | None = None
    user_team: Id | None = None
    team: Id | None = None
    bot_id: str | None = None
    username: str | None = None
    text: str | None = None
    files: list[File] | None = None
    attachments: list[Card] | None = None
    metadata: Metadata | None = None
    tab: str | None = None
    tokens: dict[str, list[str]] = {}

    @property
    def is_direct(self) -> bool:
        return self.channel_type == "im" if self.channel_type else self.channel.startswith("D")

    @property
    def is_in_thread(self) -> bool:
        """Whether the message is a reply in a thread. A thread's root is not."""
        return self.thread_ts not in (None, self.ts)

    @property
    def written_at(self) -> float | None:
        """A message's id is also its time."""
        return float(self.ts) if _TIME.fullmatch(self.ts) else None

    def full_text(self) -> str:
        """The text, with what it forwards as a quotation. A link's preview is left out: nobody here wrote it."""
        texts = [self.text or ""]
        for card in self.attachments or ():
            if (card.is_share or self.bot_id) and (text := card.text or card.fallback):
                author = f"{card.author_name}: " if card.author_name else ""
                texts.append("> " + (author + text).replace("\n", "\n> "))
        return "\n\n".join(texts).strip()


class Authorization(Struct):
    user_id: str | None = None
    is_bot: bool = False
    team_id: Id | None = None
    enterprise_id: Id | None = None


class Callback(Struct):
    event: Event
    team_id: Id | None = None
    authorizations: list[Authorization] | None = None

    @property
    def our_team(self) -> str | None:
        """Our workspace, as `auth.test` names it. In a shared channel, `team_id` may be the other organisation's."""
        ours = (each.team_id or each.enterprise_id for each in self.authorizations or () if each.is_bot)
        return next(ours, None) or self.team_id


def readable(text: str, names: Mapping[str, str]) -> str:
    """Slack's control sequences and escapes as the writer saw them."""

    def spell(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        match target[0]:
            case "@":
                return "@" + (names.get(target[1:]) or label or target[1:])
            case "#":
                return "#" + (label or target[1:])
            case "!":
                return label or "@" + target[1:]
        if label and target in (f"mailto:{label}", f"tel:{label}", f"http://{label}"):
            return label  # Slack made the link; the writer typed only this.
        return f"[{label}]({target})" if label and label != target else target

    return _CONTROL.sub(spell, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
