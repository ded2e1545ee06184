"""Keeps one channel's requests within its platform's rate limits."""

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from channels.contract import Rate

if TYPE_CHECKING:
    from engine.live.relay import Relay

TICK = 0.5
"""Waits end on a multiple of so many seconds, so that senders wake together and share their commits."""

_PRUNE_AT = 1024

# The Lua script that does in Redis what `_take` does in memory.
_TAKE = """
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local backlog = math.max((redis.call('GET', KEYS[1]) or 0) - now, 0)
if tonumber(ARGV[2]) > 0 then
    local after = backlog + ARGV[1] * ARGV[2]
    redis.call('SET', KEYS[1], string.format('%.6f', now + after), 'PX', math.ceil(after * 1000) + 1)
end
return tostring(backlog)
"""


class Rates:
    """Holds, for each limit, the time at which its whole burst is free again: in Redis, or else for this process."""

    def __init__(self, channel: str, relay: "Relay | None") -> None:
        self._channel = channel
        self._relay = relay
        self._free_at: dict[str, float] = {}
        self._prune_at = _PRUNE_AT

    async def wait(self, rates: Sequence[Rate]) -> bool:
        """Take a place under each limit, in the order of arrival. Tells whether that meant waiting."""
        waited = False
        for rate in sorted(rates, key=lambda rate: -rate.seconds):  # A slow chat must not hold the bot's places.
            if (delay := await self._take(rate) - (rate.burst - 1) * rate.seconds) > 1e-6:
                await asyncio.sleep(delay + -(time.monotonic() + delay) % TICK)
                waited = True
        return waited

    async def spare(self, rates: Sequence[Rate]) -> bool:
        """Take a place only if that leaves half of each burst to the replies."""
        for rate in rates:
            if await self._take(rate, 0) > (rate.burst - 1) // 2 * rate.seconds:
                return False
        for rate in rates:
            await self._take(rate)
        return True

    async def _take(self, rate: Rate, places: int = 1) -> float:
        """Take places under the limit, and give the backlog that was there before, in seconds."""
        key = f"rate:{self._channel}:{rate.key}"
        if self._relay and (shared := await self._relay.run(_TAKE, [key], rate.seconds, places)) is not None:
            return float(shared)
        now = time.monotonic()
        if len(self._free_at) > self._prune_at:
            self._free_at = {key: at for key, at in self._free_at.items() if at > now}
            self._prune_at = _PRUNE_AT + 2 * len(self._free_at)
        backlog = max(self._free_at.get(key, 0) - now, 0)
        self._free_at[key] = now + backlog + places * rate.seconds
        return backlog
