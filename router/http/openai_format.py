"""Messages in OpenAI's format, as both of its protocols bring them."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from engine.base.ids import digest, new_id
from engine.errors import Invalid, TooLarge
from engine.messages import Inbound, Reply, parts_as_text
from router.http import uploads
from router.http.endpoints import Call
from router.http.messages import dedupe_key, uploader
from router.http.parsers import checked_id, parse_body
from router.http.responses import encode
from router.http.uploads import NewAttachment

MOST_MESSAGES = 5000

Role = Literal["system", "developer", "user", "assistant", "tool", "function"]


class Lenient(BaseModel):
    """Clients send fields such as `temperature` or `tools`. The published snapshot decides those."""

    model_config = ConfigDict(strict=True, defer_build=True, hide_input_in_errors=True)


class ContentPart(Lenient):
    type: str
    text: str = ""
    image_url: dict[str, str | None] | None = None
    input_audio: dict[str, str] | None = None
    file: dict[str, str | None] | None = None

    def attachment(self) -> NewAttachment:
        if self.input_audio:
            name = f"voice.{self.input_audio.get('format')}"
            given = {"name": name, "data": self.input_audio.get("data")}
        elif self.file and self.file.get("file_id"):
            given = {"id": self.file["file_id"]}
        elif self.file and self.file.get("file_url"):
            given = {"name": self.file.get("filename"), "url": self.file["file_url"]}
        elif self.file:
            given = {"name": self.file.get("filename"), **_from_uri(self.file.get("file_data") or "")}
        elif url := (self.image_url or {}).get("url"):
            given = (
                _from_uri(url) | {"name": "image"}
                if url.startswith("data:")
                else {"url": url, "media_type": "image/jpeg"}
            )
        else:
            raise Invalid("invalid_request", f"A content part of the type {self.type[:40]!r} cannot be read")
        return parse_body(NewAttachment, encode(given))


def _from_uri(uri: str) -> dict[str, str | None]:
    """The data and the media type of a data URI, or of bare base64."""
    head, _, data = uri.rpartition(",")
    return {"data": data, "media_type": head.removeprefix("data:")[:200] or None}


class ChatMessage(Lenient):
    role: Role
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def other_parts(self) -> list[ContentPart]:
        return [part for part in self.content if part.type != "text"] if isinstance(self.content, list) else []

    @property
    def recalled(self) -> str:
        """Its text as part of the history. Only the attachments of the last message are read."""
        return self.text + (
            "\n[An attachment is no longer in view.]" if self.other_parts and self.role == "user" else ""
        )


async def inbound(
    call: Call, field: str, messages: Sequence[ChatMessage], user: str | None, session_id: str | None
) -> Inbound:
    """The last user message. Without a `session_id`, those before it begin a one-off session."""
    said: list[Any] = [message for message in messages if message.role in ("user", "assistant")]
    while said and said[-1].role != "user":
        said.pop()
    if not said or not (said[-1].text.strip() or said[-1].other_parts):
        raise Invalid("invalid_request", f"{field}: the last user message must not be empty")
    *before, last = said
    if len(last.other_parts) > 50:
        raise TooLarge("too_many_attachments", "The last message has too many attachments.")
    earlier = () if session_id else tuple((message.role, text) for message in before if (text := message.recalled))
    dedupe = dedupe_key(call, call.key.agent, session_id or "")
    one_off = digest(dedupe) if dedupe else new_id("chat")
    return Inbound(
        checked_id("X-Session-Id", session_id) if session_id else one_off,
        last.text,
        await uploads.resolve(call, uploader(call), [part.attachment() for part in last.other_parts]),
        dedupe=dedupe,
        fingerprint=dedupe and digest(encode([earlier, last, user])),
        user_id=user or None,
        verified_user=user or None,
        earlier=earlier,
        sees_numbers=True,
    )


def content(reply: Reply | None) -> str:
    return parts_as_text.of_reply(reply) if reply else ""


def finish_reason(reply: Reply | None) -> str:
    if reply and reply.cut_by:
        return reply.cut_by
    return "length" if reply and reply.ending == "limit" else "stop"
