"""The Open API for OpenAI's clients."""

import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response

from channels import api
from engine.base.ids import digest, new_id
from engine.errors import Invalid, TooLarge
from engine.live import AppendOnly, AwaitedReply
from engine.messages import Failure, Inbound, Reply, Usage, built_in_channels
from router.accounts.members import Access
from router.api.services import Call
from router.http import replies, uploads
from router.http.endpoints import Endpoints
from router.http.messages import dedupe_key, uploader
from router.http.parsers import checked_id, parse_body
from router.http.responses import HEARTBEAT, EventStream, encode, error_body, frame, json_response
from router.http.uploads import NewAttachment

endpoints = Endpoints()


class _Lenient(BaseModel):
    """Clients send fields such as `temperature` or `tools`. The published snapshot decides those."""

    model_config = ConfigDict(strict=True, defer_build=True, hide_input_in_errors=True)


class ContentPart(_Lenient):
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
        elif self.file:
            given = {"name": self.file.get("filename"), **_from_uri(self.file.get("file_data") or "")}
        elif url := (self.image_url or {}).get("url"):
            given = (
                _from_uri(url) | {"name": "image"}
                if url.startswith("data:")
                else {"url": url, "media_type": "image/jpeg"}
            )
        else:
            raise Invalid("invalid_request", f"messages: a content part of the type {self.type[:40]!r} cannot be read")
        return parse_body(NewAttachment, encode(given))


def _from_uri(uri: str) -> dict[str, str | None]:
    """The data and the media type of a data URI, or of bare base64."""
    head, _, data = uri.rpartition(",")
    return {"data": data, "media_type": head.removeprefix("data:")[:200] or None}


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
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


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ChatRequest(_Lenient):
    messages: list[ChatMessage] = Field(min_length=1, max_length=5000)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = Field(None, max_length=200)


@endpoints.get("/v1/models", Access.KEY)
async def list_models(call: Call) -> dict[str, Any]:
    """The key's agent, as the one model."""
    model = {
        "id": call.key.agent,
        "object": "model",
        "created": int(call.key.created_at),
        "owned_by": "stellwerk",
    }
    return {"object": "list", "data": [model]}


@endpoints.post("/v1/chat/completions", Access.KEY, documents=Response, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def chat_completions(call: Call, body: ChatRequest) -> Response | Awaitable[Response]:
    """Ask the live version in OpenAI's format.

    The given history starts a one-off session. With the header `X-Session-Id`, only the last user message is
    taken, and added to that session of the Open API. System messages are left out: the persona stands.
    """
    session_id = call.request.headers.get("x-session-id")
    origin = api.origin(call.key, built_in_channels.API if session_id else built_in_channels.COMPLETIONS)
    awaited = await call.engine.follow(origin, await _inbound(call, body, session_id))
    head = {"id": f"chatcmpl-{awaited.receipt.id}", "created": int(time.time()), "model": call.key.agent}
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return EventStream(_chunks(awaited, head, with_usage), awaited.feed)
    return _completion(awaited, head)


async def _completion(awaited: AwaitedReply, head: dict[str, Any]) -> Response:
    reply = await replies.wait_for_reply(awaited)
    message = {"role": "assistant", "content": reply.text if reply else ""}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    about = {"usage": reply.usage if reply else Usage(), "receipt": awaited.receipt}
    return json_response({**head, "object": "chat.completion", "choices": [choice], **about})


async def _inbound(call: Call, body: ChatRequest, session_id: str | None) -> Inbound:
    said: list[Any] = [message for message in body.messages if message.role in ("user", "assistant")]
    while said and said[-1].role != "user":
        said.pop()
    if not said or not (said[-1].text.strip() or said[-1].other_parts):
        raise Invalid("invalid_request", "messages: the last user message must not be empty")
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
        fingerprint=dedupe and digest(encode([earlier, last, body.user])),
        user_id=body.user or None,
        verified_user=body.user or None,
        earlier=earlier,
    )


async def _chunks(awaited: AwaitedReply, head: dict[str, Any], with_usage: bool) -> AsyncIterator[bytes]:
    head = {**head, "object": "chat.completion.chunk"}

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> bytes:
        return frame({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    yield chunk({"role": "assistant", "content": ""})
    stream = AppendOnly()
    async for batch in awaited.batches():
        if text := "".join(map(stream.addition, batch)):
            yield chunk({"content": text})
        elif not batch:
            yield HEARTBEAT
    reply = awaited.outcome
    if isinstance(reply, Failure):
        yield frame(error_body(replies.failure_problem(reply, awaited.receipt)))
    elif not awaited.done:
        yield frame(error_body(awaited.unfinished()))
    else:
        usage = frame({**head, "choices": [], "usage": reply.usage if reply else Usage()}) if with_usage else b""
        yield chunk({}, _finish_reason(reply)) + usage + b"data: [DONE]\n\n"


def _finish_reason(reply: Reply | None) -> str:
    if reply and reply.cut_by:
        return reply.cut_by
    return "length" if reply and reply.ending == "limit" else "stop"
