"""Waiting for something for a while, and trying again."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from engine.errors import Unavailable

T = TypeVar("T")

LOOK_SECONDS = 0.05
RETRY_SECONDS = 0.5


async def wait_until_set(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set, but for `seconds` at most."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):  # `wait_for` can swallow a cancellation.
            await event.wait()


async def wait_for_news(news: asyncio.Event, seconds: float) -> None:
    """Wait for at most `seconds` until `news` is set, and clear it for the next time."""
    await wait_until_set(news, seconds)
    news.clear()


async def wait_while(condition: Callable[[], bool], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while condition():
                await asyncio.sleep(LOOK_SECONDS)


async def insist(attempt: Callable[[], Awaitable[T]], pause_after: Callable[[Exception, int], float | None]) -> T:
    """`pause_after` gets each error and the number of failures so far. It gives seconds, or None to raise the error."""
    failures = 0
    while True:
        try:
            return await attempt()
        except Exception as error:
            failures += 1
            if (pause := pause_after(error, failures)) is None:
                raise
        await asyncio.sleep(pause)


def patiently(attempt: Callable[[], Awaitable[T]]) -> Awaitable[T]:
    """Waits for the database as long as it takes."""
    return insist(attempt, lambda error, _: RETRY_SECONDS if isinstance(error, Unavailable) else None)
