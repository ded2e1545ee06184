"""Short-lived lists that all replicas add to, for what a platform sends in pieces."""

from typing import TYPE_CHECKING

from cachetools import TTLCache

if TYPE_CHECKING:
    from engine.relay import Relay

KEPT_SECONDS = 60
MOST_PILES = 200
MOST_PIECES = 100

_ADD = f"""
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], {KEPT_SECONDS})
return redis.call('LRANGE', KEYS[1], -{MOST_PIECES}, -1)
"""


class Piles:
    """In Redis, or else in this process."""

    def __init__(self, channel: str, relay: "Relay | None") -> None:
        self._channel = channel
        self._relay = relay
        self._own = TTLCache[str, list[bytes]](MOST_PILES, KEPT_SECONDS)

    async def add(self, name: str, piece: bytes) -> list[bytes]:
        shared = await self._relay.run(_ADD, [f"pile:{self._channel}:{name}"], piece) if self._relay else None
        pile = self._own[name] = shared or [*self._own.get(name, ()), piece][-MOST_PIECES:]
        return pile
