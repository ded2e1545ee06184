"""JSON, errors and event streams as HTTP responses."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any

import msgspec
from pydantic import BaseModel
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from engine import errors
from engine.errors import Problem
from engine.live import Feed

_STATUSES: dict[type[Problem], int] = {
    errors.Malformed: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TooSlow: 408,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Invalid: 422,
    errors.TooMany: 429,
    errors.Upstream: 502,
    errors.Unavailable: 503,
}


def _encode_model(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    raise NotImplementedError(f"{type(value)} cannot be sent as JSON")


encode = msgspec.json.Encoder(enc_hook=_encode_model).encode


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(encode({} if value is None else value), status, headers, "application/json")


def error_body(problem: Problem) -> dict[str, Any]:
    details = dict(problem.details)
    receipt = {"receipt": details.pop("receipt")} if "receipt" in details else {}
    return {"error": {"code": problem.code, "message": problem.message, **details}, **receipt}


def error_response(problem: Problem) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(problem, kind)), 500)
    headers = {}
    if status in (429, 503):
        headers["Retry-After"] = str(problem.details.get("retry_after", 2))
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if status == 408:
        headers["Connection"] = "close"
    if "receipt" in problem.details:
        headers["X-Should-Retry"] = "false"  # The message is stored. OpenAI's clients would send it again.
    return json_response(error_body(problem), status, headers)


def frame(data: Any, name: str | None = None, event_id: int | None = None) -> bytes:
    head = b"id: %d\n" % event_id if event_id else b""
    if name:
        head += b"event: %b\n" % name.encode()
    body = encode(data)
    if not body.isascii():  # Readers that go by `str.splitlines` would cut the line at these.
        for separator in "\x85\u2028\u2029":
            body = body.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return b"%bdata: %b\n\n" % (head, body)


HEARTBEAT = b": still here\n\n"


class EventStream(Response):
    """Server-sent events. They come from `feed`. When the reader has gone it is closed, or else `close` is called."""

    media_type = "text/event-stream"

    def __init__(self, chunks: AsyncIterator[bytes], feed: Feed, close: Callable[[], None] | None = None) -> None:
        self.status_code = 200
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._chunks = chunks
        self.feed = feed
        self._close = close or feed.close
        self.check: Callable[[], Awaitable[None]] | None = None
        """Asked before each chunk. It raises a `Problem` if the reader may no longer have it."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._close_on_disconnect(receive))
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            # In a task of its own, each chunk resumes one coroutine, and not every middleware's.
            last = b"" if scope["method"] == "HEAD" else await asyncio.create_task(self._send_chunks(send))
            await send({"type": "http.response.body", "body": last})
        finally:
            watcher.cancel()
            self._close()

    async def _send_chunks(self, send: Send) -> bytes:
        """Gives what ends the stream. The status has been sent, so an error must go there."""
        try:
            async for chunk in self._chunks:
                if self.check:
                    await self.check()
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except Problem as problem:
            return frame(error_body(problem), "error")
        return b""

    async def _close_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._close()
