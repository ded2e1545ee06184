"""Keeps one channel's requests within its platform's rate limits."""

import asyncio
import time
from collections.abc import Sequence

from channels.contract import Rate

TICK = 0.5
"""Those that wait wake together, and so share their commits."""

_PRUNE_AT = 1024


class Rates:
    """Holds, for each limit, the time at which its whole burst is free again."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._prune_at = _PRUNE_AT

    async def wait(self, rates: Sequence[Rate]) -> bool:
        """Take a place under each limit, in the order of arrival. Tells whether that meant waiting."""
        waited = False
        for rate in sorted(rates, key=lambda rate: -rate.seconds):  # A slow chat must not hold the bot's places.
            if (delay := self._take(rate) - rate.burst * rate.seconds) > 1e-6:
                await asyncio.sleep(delay + -(time.monotonic() + delay) % TICK)
                waited = True
        return waited

    def spare(self, rates: Sequence[Rate]) -> bool:
        """Take a place only if that leaves half of each burst to the replies."""
        if any(self._backlog(rate) > (rate.burst - 1) // 2 * rate.seconds for rate in rates):
            return False
        for rate in rates:
            self._take(rate)
        return True

    def _backlog(self, rate: Rate) -> float:
        return max(self._free_at.get(rate.key, 0) - time.monotonic(), 0)

    def _take(self, rate: Rate) -> float:
        now, backlog = time.monotonic(), self._backlog(rate) + rate.seconds
        if len(self._free_at) > self._prune_at:
            self._free_at = {key: at for key, at in self._free_at.items() if at > now}
            self._prune_at = _PRUNE_AT + 2 * len(self._free_at)
        self._free_at[rate.key] = now + backlog
        return backlog
