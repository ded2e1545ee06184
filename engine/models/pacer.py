"""Reads model streams in beats rather than chunk by chunk.

Waking for each token is most of what a turn costs. While a socket is paused, the kernel gathers its chunks.
"""

import asyncio

BEAT_SECONDS = 0.06
"""All streams share one beat. With the work of a beat on top, live text must stay under 100 ms apart."""

FEW_STREAMS = 4
FEW_READS = 8
"""Where only a few streams run, their first words and short answers are not slowed."""


class Pacer:
    def __init__(self) -> None:
        self.streams = 0
        self._paused: list[asyncio.Transport] = []

    def pause(self, transport: asyncio.Transport | None, reads: int) -> None:
        """Read nothing more from `transport` until the next beat. `reads` is how often its stream has been read."""
        if (self.streams <= FEW_STREAMS and reads <= FEW_READS) or transport is None or transport.is_closing():
            return
        if not self._paused:
            asyncio.get_running_loop().call_later(BEAT_SECONDS, self._resume)
        transport.pause_reading()
        self._paused.append(transport)

    def _resume(self) -> None:
        paused, self._paused = self._paused, []
        for transport in paused:
            if not transport.is_closing():
                transport.resume_reading()
