"""Conversations and messages as a help desk sends them, in webhooks and in the answers of its API."""

import mimetypes
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal
from urllib.parse import unquote

from msgspec import Struct, field

from channels.contract import Json
from channels.kit import buttons
from engine.messages import Address, Attachment, Inbound, Signal

MARKER = "stellwerk_marker"
"""The key in `content_attributes` by which we know our own messages."""

_TYPE_NUMBERS = {0: "incoming", 1: "outgoing", 2: "activity", 3: "template"}
_LIKELY_TYPES = {"image": "image/jpeg", "audio": "audio/ogg", "video": "video/mp4", "file": "application/octet-stream"}


class Party(Struct):
    id: int | None = None
    name: str | None = None
    type: str | None = None
    identifier: str | int | None = None


class Meta(Struct):
    sender: Party | None = None
    assignee: Party | None = None
    team: Party | None = None
    hmac_verified: bool | None = None
    channel: str | None = None


class Conversation(Struct):
    id: int
    status: str = ""
    channel: str | None = None
    """The kind of inbox. The API has it in `meta`."""
    updated_at: float | str | None = None
    last_activity_at: float | str | None = None
    meta: Meta = field(default_factory=Meta)
    additional_attributes: Json | None = None

    @property
    def key(self) -> str:
        return str(self.id)

    @property
    def address(self) -> Address:
        in_widget = (self.channel or self.meta.channel) == "Channel::WebWidget"
        return {"to": self.id, "widget": True} if in_widget else {"to": self.id}

    @property
    def contact_id(self) -> str | None:
        return str(self.meta.sender.id) if self.meta.sender and self.meta.sender.id else None

    @property
    def language(self) -> str | None:
        attributes = self.additional_attributes or {}
        language = attributes.get("conversation_language") or attributes.get("browser_language")
        return language[:35] if isinstance(language, str) else None

    def signal(self, action: Literal["takeover", "handback"], **more: Any) -> Signal:
        return Signal(self.key, action, user_id=self.contact_id, address=self.address, **more)


class File(Struct):
    file_type: str = "file"
    data_url: str | None = None
    content_type: str | None = None
    file_size: int | None = None
    fallback_title: str | None = None
    coordinates_lat: float | None = None
    coordinates_long: float | None = None

    def attachment(self) -> Attachment | None:
        if self.file_type not in _LIKELY_TYPES or not self.data_url:
            return None
        name = unquote(self.data_url.partition("?")[0].rpartition("/")[2]) or self.file_type
        media_type = self.content_type or mimetypes.guess_type(name)[0] or _LIKELY_TYPES[self.file_type]
        return Attachment(name, media_type, self.file_size, source=self.data_url)

    def description(self) -> str:
        """Words for an attachment that has no content to download, such as a place or a contact card."""
        place = f"{self.coordinates_lat}, {self.coordinates_long}" if self.file_type == "location" else None
        return f"[{self.file_type}: {' '.join(filter(None, (self.fallback_title, place, self.data_url)))}]"


class Message(Struct):
    id: int
    message_type: str | int
    content: str | None = None
    private: bool | None = False
    created_at: float | str | None = None
    sender: Party | None = None
    content_attributes: Json | None = None
    additional_attributes: Json | None = None
    attachments: tuple[File, ...] | None = None
    conversation: Conversation | None = None
    """Only in a webhook."""

    @property
    def type(self) -> str:
        return self.message_type if isinstance(self.message_type, str) else _TYPE_NUMBERS.get(self.message_type, "")

    @property
    def marker(self) -> str | None:
        marker = (self.content_attributes or {}).get(MARKER)
        return marker if isinstance(marker, str) and self.type == "outgoing" else None

    @property
    def written_at(self) -> float | None:
        """A webhook gives the time as text, and the API as a number."""
        if not isinstance(self.created_at, str):
            return self.created_at
        with suppress(ValueError):
            if (time := datetime.fromisoformat(self.created_at)).tzinfo:
                return time.timestamp()
        return None

    @property
    def email(self) -> Json:
        """What an email inbox has read from the mail's headers."""
        email = (self.content_attributes or {}).get("email")
        return email if isinstance(email, dict) else {}

    @property
    def is_from_staff(self) -> bool:
        """An echo was written in the app behind the inbox, such as WhatsApp. A campaign only bears a person's name."""
        if self.type != "outgoing" or self.private or self.marker:
            return False
        if self.sender is None:
            return bool((self.content_attributes or {}).get("external_echo"))
        return self.sender.type == "user" and "campaign_id" not in (self.additional_attributes or {})

    def as_takeover(self, conversation: Conversation) -> Signal:
        name = self.sender.name if self.sender else None
        return conversation.signal("takeover", dedupe=f"{conversation.id}:{self.id}", text=self.content, user_name=name)

    def as_inbound(self, conversation: Conversation) -> Inbound | None:
        if self.type != "incoming" or self.private or (self.content_attributes or {}).get("deleted"):
            return None
        if self.email.get("auto_reply") is True:  # An answer to it could bring the next one, without end.
            return None
        lines, attachments = [self.content] if self.content else [], []
        if isinstance(subject := self.email.get("subject"), str) and subject.strip():
            lines.insert(0, f"Subject: {' '.join(subject.split())}")
        for file in self.attachments or ():
            if attachment := file.attachment():
                attachments.append(attachment)
            else:
                lines.append(file.description())
        if not (lines or attachments):
            return None
        contact = self.sender or conversation.meta.sender or Party()
        return Inbound(
            conversation.key,
            "\n".join(lines),
            tuple(attachments),
            dedupe=f"{conversation.id}:{self.id}",
            user_id=str(contact.id) if contact.id else None,
            user_name=contact.name,
            language=conversation.language,
            address=conversation.address,
            written_at=self.written_at,
        )

    def as_press(self, conversation: Conversation) -> Inbound | None:
        """The widget writes a press into the bot's own message. Any later change of that message repeats it."""
        match (self.content_attributes or {}).get("submitted_values"):
            case [{"title": str(label), "value": value}] if self.type == "outgoing" and (
                choice := buttons.choice_in(value)
            ):
                return Inbound(
                    conversation.key,
                    label,
                    dedupe=f"{conversation.id}:{self.id}:{choice}",
                    user_id=conversation.contact_id,
                    language=conversation.language,
                    address=conversation.address,
                    choice=choice,
                )
        return None


def seconds(time: float | str | None) -> float:
    """Unix time, or 0 from a version that sends it as text or not at all."""
    return time if isinstance(time, float) else 0
