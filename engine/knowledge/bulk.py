"""Bulk writes that give way to turns."""

import asyncio
import time
from collections.abc import Callable
from typing import Concatenate

from sqlalchemy import Connection

from engine.store import P, Store, T

BUSY_SECONDS = 10
PAUSE = 3
"""The pause after a write, as a multiple of the time that the write took."""


class Bulk:
    """While people are writing, bulk writes leave the store free for most of the time.

    Otherwise they go at full speed.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._busy_until = 0.0

    def note_activity(self) -> None:
        self._busy_until = time.monotonic() + BUSY_SECONDS

    async def write(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        began = time.monotonic()
        result = await self.store.write(work, *args, **kwargs)
        if began < self._busy_until:
            await asyncio.sleep(min((time.monotonic() - began) * PAUSE, 0.05))
        return result
