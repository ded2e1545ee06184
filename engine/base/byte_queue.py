"""Bounds how much content is in memory at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

SMALL = 64 * 1024
"""Content of up to so many bytes stays in memory, and waits for nothing."""


class ByteQueue:
    """Lets content into memory in the order in which it asked. One that is larger than `most` comes in alone."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.held = 0
        self._first = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self, size: int) -> AsyncIterator[None]:
        if size <= SMALL:
            yield
            return
        async with self._first:
            while self.held and self.held + size > self._most:
                self._freed.clear()
                await self._freed.wait()
            self.held += size
        try:
            yield
        finally:
            self.held -= size
            self._freed.set()
