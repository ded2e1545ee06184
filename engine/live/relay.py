"""Redis: one channel on which replicas send broadcasts, and short-lived values that they share."""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from engine.base.retries import wait_for_news
from engine.base.tasks import Tasks
from engine.errors import StartError
from engine.live.broadcasts import Broadcast

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.025
"""The first broadcast leaves at once. Those that follow within a beat leave together."""

ANSWER_SECONDS = 2
RETRY_SECONDS = 0.5
IDLE_SECONDS = 2

_FAULTS = (RedisError, OSError)
_BROADCASTS = msgspec.msgpack.Decoder(list[Broadcast])


class Relay:
    """No fault of Redis reaches a caller. `prefix` keeps installations on one server apart."""

    def __init__(self, url: str, prefix: str) -> None:
        try:
            pool = BlockingConnectionPool.from_url(url, max_connections=8, retry=Retry(NoBackoff(), 0))
        except ValueError:  # The error's text can quote a part of the password.
            raise StartError("STELLWERK_REDIS_URL is not a valid redis://, rediss:// or unix:// URL.") from None
        self._redis: Any = Redis.from_pool(pool)
        self._prefix = prefix
        self._me = os.urandom(8)
        self._broadcasts: list[Broadcast] = []
        self._news = asyncio.Event()
        self._tried = asyncio.Event()
        self._tasks = Tasks()
        self.connected = False

    async def start(self, hear: Callable[[Broadcast], None]) -> None:
        self._tasks.start(self._listen(hear))
        self._tasks.every(BEAT_SECONDS, self._send)
        await self._tried.wait()

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._publish()
        with suppress(*_FAULTS):
            await self._redis.aclose()

    def tell(self, broadcast: Broadcast) -> None:
        if self.connected:
            self._broadcasts.append(broadcast)
            self._news.set()

    async def run(self, script: str, keys: Sequence[str], *arguments: bytes | float) -> Any:
        """What a Lua script returns, or None without Redis."""
        return await self._command("EVAL", script, len(keys), *(f"{self._prefix}:{key}" for key in keys), *arguments)

    async def _command(self, *words: str | bytes | float) -> Any:
        if self.connected:
            with suppress(*_FAULTS):
                async with asyncio.timeout(ANSWER_SECONDS):
                    return await self._redis.execute_command(*words)
        return None

    async def _publish(self) -> None:
        broadcasts, self._broadcasts = self._broadcasts, []
        await self._command("PUBLISH", self._prefix, self._me + msgspec.msgpack.encode(broadcasts))

    async def _send(self) -> None:
        """Sends even with nothing to say, since our own echo shows that the subscription lives."""
        await wait_for_news(self._news, IDLE_SECONDS)
        await self._publish()

    async def _listen(self, hear: Callable[[Broadcast], None]) -> None:
        while True:
            try:
                await self._subscribe(hear)
            except _FAULTS as error:
                if self.connected or not self._tried.is_set():
                    log.warning("Redis cannot be reached, so live text stays on its own replica: %r", error)
            except Exception:
                log.exception("A broadcast from another replica could not be acted on")
            self.connected = False
            self._tried.set()
            await asyncio.sleep(RETRY_SECONDS)

    async def _subscribe(self, hear: Callable[[Broadcast], None]) -> None:
        clock = asyncio.get_running_loop().time
        async with self._redis.pubsub() as subscription, asyncio.timeout(ANSWER_SECONDS) as silence:
            await subscription.subscribe(self._prefix)
            async for message in subscription.listen():
                if silence.expired():  # The client can swallow a cancellation that comes together with an answer.
                    raise TimeoutError
                silence.reschedule(clock() + IDLE_SECONDS + 2 * ANSWER_SECONDS)
                if not self.connected:
                    log.info("Redis is connected.")
                    self.connected = True
                    self._tried.set()
                if message["type"] == "message" and not message["data"].startswith(self._me):
                    with suppress(msgspec.DecodeError):  # A later release may send what this one does not know.
                        for broadcast in _BROADCASTS.decode(message["data"][len(self._me) :]):
                            hear(broadcast)
