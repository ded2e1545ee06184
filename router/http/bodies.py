"""Receiving a request's body and sending a file, at the other side's pace but not without end."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import closing, suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from engine.base.byte_queue import SMALL
from engine.errors import TooLarge, TooSlow
from engine.store import Spool

PATIENCE_SECONDS = 60
SLOWEST = 1000
"""In bytes a second, which is a fraction of the slowest mobile network's."""


class Deadline:
    """When a slow transfer is given up. Each byte postpones it, to at most `PATIENCE_SECONDS` from now."""

    def __init__(self) -> None:
        self._now = asyncio.get_running_loop().time
        self.when = self._now() + PATIENCE_SECONDS

    def put_off(self, size: int) -> None:
        self.when = min(self.when + size / SLOWEST, self._now() + PATIENCE_SECONDS)


def declared_size(request: Request, limit: int) -> int:
    """The `Content-Length`, or 0 without one. A body that is too large is refused before any of it is read."""
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else 0
    if size > limit:
        raise _too_large(limit)
    return size


async def chunks(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    declared_size(request, limit)
    deadline, size, more = Deadline(), 0, True
    while more:
        try:
            async with asyncio.timeout_at(deadline.when):
                message = await request.receive()
        except TimeoutError:
            cause = f"The request's body stopped arriving, or came at under {SLOWEST:,} bytes a second."
            raise TooSlow("body_too_slow", cause) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, more = message.get("body", b""), message.get("more_body", False)
        if (size := size + len(chunk)) > limit:
            raise _too_large(limit)
        yield chunk
        deadline.put_off(len(chunk))


def _too_large(limit: int) -> TooLarge:
    return TooLarge("body_too_large", f"The request's body is over {limit:,} bytes.")


class SpooledResponse(Response):
    """Sends a spool and closes it. A reader who stalls is cut off before the promised length."""

    def __init__(self, spool: Spool, headers: Mapping[str, str]) -> None:
        super().__init__(headers={**headers, "Content-Length": str(spool.size)})
        self._spool = spool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = Deadline()
        with closing(self._spool) as spool, suppress(TimeoutError):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            for start in range(0, spool.size, 4 * SMALL):
                piece = await spool.read(start, 4 * SMALL)
                # The system takes more only when much of its buffer is free again, so progress shows in bursts.
                async with asyncio.timeout_at(deadline.when + len(piece) / SLOWEST):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                deadline.put_off(len(piece))
            await send({"type": "http.response.body"})
