"""The Open API for clients of OpenAI's chat completions."""

import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any

from pydantic import Field
from starlette.responses import Response

from channels import api
from engine.errors import NotFound
from engine.live import AppendOnly, AwaitedReply
from engine.messages import Failure, Usage, built_in_channels
from router.accounts.members import Access
from router.api.services import Call
from router.http import openai_format, replies, uploads
from router.http.endpoints import Endpoints
from router.http.openai_format import ChatMessage, Lenient
from router.http.responses import HEARTBEAT, EventStream, error_body, frame, json_response

endpoints = Endpoints()


class StreamOptions(Lenient):
    include_usage: bool | None = None


class ChatRequest(Lenient):
    messages: list[ChatMessage] = Field(min_length=1, max_length=openai_format.MOST_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = Field(None, max_length=200)


@endpoints.get("/v1/models", Access.KEY)
async def list_models(call: Call) -> dict[str, Any]:
    """The key's agent, as the one model."""
    return {"object": "list", "data": [_model(call)]}


@endpoints.get("/v1/models/{id}", Access.KEY)
async def get_model(call: Call, id: str) -> dict[str, Any]:
    """The key's agent, by its name."""
    if id != call.key.agent:
        raise NotFound("model_not_found", f"This key has only the model {call.key.agent!r}.")
    return _model(call)


def _model(call: Call) -> dict[str, Any]:
    return {"id": call.key.agent, "object": "model", "created": int(call.key.created_at), "owned_by": "stellwerk"}


@endpoints.post("/v1/chat/completions", Access.KEY, documents=Response, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def chat_completions(call: Call, body: ChatRequest) -> Response | Awaitable[Response]:
    """Ask the live version in OpenAI's format.

    The given history starts a one-off session. With the header `X-Session-Id`, only the last user message is
    taken, and added to that session of the Open API. System messages are left out: the persona stands.
    """
    session_id = call.request.headers.get("x-session-id")
    origin = api.origin(call.key, built_in_channels.API if session_id else built_in_channels.COMPLETIONS)
    inbound = await openai_format.inbound(call, "messages", body.messages, body.user, session_id)
    awaited = await call.engine.follow(origin, inbound)
    head = {"id": f"chatcmpl-{awaited.receipt.id}", "created": int(time.time()), "model": call.key.agent}
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return EventStream(_chunks(awaited, head, with_usage), awaited.feed)
    return _completion(awaited, head)


async def _completion(awaited: AwaitedReply, head: dict[str, Any]) -> Response:
    reply = await replies.wait_for_reply(awaited)
    message = {"role": "assistant", "content": openai_format.content(reply)}
    choice = {"index": 0, "message": message, "finish_reason": openai_format.finish_reason(reply)}
    about = {"usage": reply.usage if reply else Usage(), "receipt": awaited.receipt}
    return json_response({**head, "object": "chat.completion", "choices": [choice], **about})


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
        yield chunk({}, openai_format.finish_reason(reply)) + usage + b"data: [DONE]\n\n"
