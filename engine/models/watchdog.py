"""Ends a request whose stream makes no progress, whatever else its server sends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from engine.models.answers import ModelError
from engine.models.protocols.stream import Stream


class _Watch:
    """One timer looks at the stream when the time may be up, so that a token costs no timer of its own."""

    def __init__(self, stream: Stream, seconds: float) -> None:
        self._stream = stream
        self._seconds = seconds
        self.timeout = asyncio.timeout(None)
        self.timer = asyncio.get_running_loop().call_later(seconds, self._look)

    def _look(self) -> None:
        if (left := self._stream.progressed_at + self._seconds - monotonic()) > 0.001:
            self.timer = asyncio.get_running_loop().call_later(left, self._look)
        else:
            self.timeout.reschedule(0)


@asynccontextmanager
async def watching(stream: Stream, seconds: float) -> AsyncIterator[None]:
    watch = _Watch(stream, seconds)
    try:
        async with watch.timeout:
            yield
    except TimeoutError:
        if not (stream.finish_reason or stream.done):  # After that, only the usage is lost.
            raise ModelError("passing", f"The model was silent for {seconds:g} seconds.") from None
    finally:
        watch.timer.cancel()
