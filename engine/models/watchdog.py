"""Ends a request whose stream makes no progress, whatever else its server sends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from engine.models.answers import ModelError
from engine.models.protocols.stream import Stream


@asynccontextmanager
async def watching(stream: Stream, seconds: float) -> AsyncIterator[None]:
    """One timer looks at the stream when the time may be up, so that a token costs no timer of its own."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        if (left := stream.progressed_at + seconds - monotonic()) > 0.001:
            timer = loop.call_later(left, look)
        else:
            timeout.reschedule(0)

    timer = loop.call_later(seconds, look)
    try:
        async with asyncio.timeout(None) as timeout:
            yield
    except TimeoutError:
        if not (stream.finish_reason or stream.done):  # After that, only the usage is lost.
            raise ModelError("passing", f"The model was silent for {seconds:g} seconds.") from None
    finally:
        timer.cancel()
