"""The Open API for clients of OpenAI's Responses protocol, such as n8n and Vercel's AI SDK."""

import time
from collections.abc import AsyncIterator, Awaitable
from itertools import count
from typing import Any

from pydantic import Field
from starlette.responses import Response

from channels import api
from engine.errors import NotFound
from engine.live import AppendOnly, AwaitedReply
from engine.messages import CacheUsage, Failure, Reply, Usage, built_in_channels
from engine.sessions import recall
from router.accounts.members import Access
from router.api.services import Call
from router.http import openai_format, replies, uploads
from router.http.endpoints import Endpoints
from router.http.openai_format import ChatMessage, ContentPart, Lenient, Role
from router.http.responses import HEARTBEAT, EventStream, frame, json_response

endpoints = Endpoints()

Json = dict[str, Any]

_GONE = "[This reply is no longer in view.]"


class InputPart(Lenient):
    type: str
    text: str = ""
    image_url: str | None = None
    file_id: str | None = None
    file_data: str | None = None
    file_url: str | None = None
    filename: str | None = None

    def as_chat(self) -> ContentPart:
        if self.type in ("input_text", "output_text", "text", "refusal"):
            return ContentPart(type="text", text=self.text)
        if self.image_url:
            return ContentPart(type=self.type, image_url={"url": self.image_url})
        file = self.model_dump(include={"file_id", "file_data", "file_url", "filename"}, exclude_none=True)
        return ContentPart(type=self.type, file=file)


class InputItem(Lenient):
    """Only messages, and references to our own replies, are read."""

    type: str | None = None
    id: str | None = Field(None, max_length=200)
    role: Role | None = None
    content: str | list[InputPart] | None = None

    @property
    def is_reference(self) -> bool:
        return not self.role and self.type in (None, "item_reference")


class Conversation(Lenient):
    id: str


class ResponsesRequest(Lenient):
    input: str | list[InputItem]
    stream: bool | None = None
    user: str | None = Field(None, max_length=200)
    previous_response_id: str | None = Field(None, max_length=200)
    conversation: str | Conversation | None = None

    @property
    def items(self) -> list[InputItem]:
        return [InputItem(role="user", content=self.input)] if isinstance(self.input, str) else self.input


@endpoints.post("/v1/responses", Access.KEY, documents=Response, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def create_response(call: Call, body: ResponsesRequest) -> Response | Awaitable[Response]:
    """Ask the live version in OpenAI's Responses format.

    The given history starts a one-off session. With `conversation` or the header `X-Session-Id`, only the last user
    message is taken, and added to that session of the Open API. `instructions` are left out: the persona stands.
    """
    named = body.conversation.id if isinstance(body.conversation, Conversation) else body.conversation
    session_id = call.request.headers.get("x-session-id") or named
    said = await _messages(call, body, with_history=not session_id)
    origin = api.origin(call.key, built_in_channels.API if session_id else built_in_channels.COMPLETIONS)
    awaited = await call.engine.follow(origin, await openai_format.inbound(call, "input", said, body.user, session_id))
    answer = _Answer(awaited, call.key.agent)
    return EventStream(answer.events(), awaited.feed) if body.stream else answer.whole()


async def _messages(call: Call, body: ResponsesRequest, *, with_history: bool) -> list[ChatMessage]:
    """The input as messages, with what it only refers to looked up."""
    read, whose = call.engine.store.read, (call.key.agent, body.user or None)
    said, items = [], body.items[-openai_format.MOST_MESSAGES :]
    if with_history and body.previous_response_id:
        if (earlier := await read(recall.up_to_reply, *whose, _asked(body.previous_response_id))) is None:
            raise NotFound("previous_response_not_found", "previous_response_id: this user has no such response.")
        said += [ChatMessage(role=role, content=text) for role, text in earlier]
    wanted = {_asked(item.id or "") for item in items if with_history and item.is_reference}
    texts = await read(recall.replies_to, *whose, wanted) if wanted else {}
    for item in items:
        if item.role:
            content = [part.as_chat() for part in item.content] if isinstance(item.content, list) else item.content
            said.append(ChatMessage(role=item.role, content=content))
        elif item.is_reference:
            said.append(ChatMessage(role="assistant", content=texts.get(_asked(item.id or "")) or _GONE))
    return said


def _asked(given_id: str) -> recall.Asked:
    """The ids of a response and of its message both name the session, and the message that was answered."""
    session, _, message = given_id.partition("_")[2].partition("_")
    return recall.Asked(f"ses_{session}", f"msg_{message}")


class _Answer:
    def __init__(self, awaited: AwaitedReply, agent: str) -> None:
        self._awaited = awaited
        name = f"{awaited.feed.session_id.removeprefix('ses_')}_{awaited.receipt.id.removeprefix('msg_')}"
        self._item_id = f"msg_{name}"
        self._head = {"id": f"resp_{name}", "object": "response", "created_at": int(time.time()), "model": agent}
        self._numbers = count()

    async def whole(self) -> Response:
        reply = await replies.wait_for_reply(self._awaited)
        return json_response(self._ended(openai_format.content(reply), reply) | {"receipt": self._awaited.receipt})

    async def events(self) -> AsyncIterator[bytes]:
        awaited, place = self._awaited, {"item_id": self._item_id, "output_index": 0, "content_index": 0}
        yield (
            self._event("created", response=self._response("in_progress"))
            + self._event("output_item.added", output_index=0, item=self._item("in_progress"))
            + self._event("content_part.added", **place, part=_part(""))
        )
        stream, pieces = AppendOnly(), []
        async for batch in awaited.batches():
            if piece := "".join(map(stream.addition, batch)):
                pieces.append(piece)
                yield self._event("output_text.delta", **place, delta=piece, logprobs=[])
            elif not batch:
                yield HEARTBEAT
        reply, text = awaited.outcome, "".join(pieces)
        if isinstance(reply, Failure) or not awaited.done:
            problem = reply if isinstance(reply, Failure) else awaited.unfinished()
            error = {"code": problem.code, "message": problem.message}
            # OpenAI's client raises for a nested `error` only, and the protocol has the same fields at the top.
            yield frame(
                {
                    "type": "error",
                    "sequence_number": next(self._numbers),
                    **error,
                    "param": None,
                    "error": {"type": "server_error", **error},
                },
                "error",
            )
            yield self._event("failed", response=self._response("failed", error=error))
            return
        ended = self._ended(text, reply)
        yield (
            self._event("output_text.done", **place, text=text, logprobs=[])
            + self._event("content_part.done", **place, part=_part(text))
            + self._event("output_item.done", output_index=0, item=ended["output"][0])
            + self._event(ended["status"], response=ended)
        )

    def _event(self, kind: str, **fields: Any) -> bytes:
        name = f"response.{kind}"
        return frame({"type": name, "sequence_number": next(self._numbers), **fields}, name)

    def _ended(self, text: str, reply: Reply | None) -> Json:
        reason = {"length": "max_output_tokens", "stop": None}.get(cause := openai_format.finish_reason(reply), cause)
        status, used = "incomplete" if reason else "completed", reply.usage if reply else Usage()
        usage = {
            "input_tokens": used.prompt_tokens,
            "output_tokens": used.completion_tokens,
            "total_tokens": used.total_tokens,
            "input_tokens_details": used.prompt_tokens_details or CacheUsage(),
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        details = {"reason": reason} if reason else None
        return self._response(status, output=[self._item(status, _part(text))], usage=usage, incomplete_details=details)

    def _response(self, status: str, **fields: Any) -> Json:
        no_tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": False}
        return {**self._head, "status": status, "output": [], "error": None, **no_tools, **fields}

    def _item(self, status: str, *content: Json) -> Json:
        return {"id": self._item_id, "type": "message", "role": "assistant", "status": status, "content": content}


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}
