"""Reads model streams in beats rather than chunk by chunk.

Waking for each token is most of what a turn costs. While a socket is paused, the kernel gathers its chunks.
"""

import asyncio

BEAT_PER_STREAM = 0.002
LONGEST_BEAT = 0.08
"""A few streams cost little and are not slowed. Many share one beat, which keeps live text under 100 ms apart."""


class Pacer:
    def __init__(self) -> None:
        self.streams = 0
        self._paused: list[asyncio.Transport] = []

    def pause(self, transport: asyncio.Transport | None) -> None:
        """Read nothing more from `transport` until the next beat."""
        if self.streams < 5 or transport is None or transport.is_closing():
            return
        if not self._paused:
            asyncio.get_running_loop().call_later(min(self.streams * BEAT_PER_STREAM, LONGEST_BEAT), self._resume)
        transport.pause_reading()
        self._paused.append(transport)

    def _resume(self) -> None:
        paused, self._paused = self._paused, []
        for transport in paused:
            if not transport.is_closing():
                transport.resume_reading()
