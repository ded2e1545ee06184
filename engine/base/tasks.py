"""Work that runs side by side, and background work that belongs to the server rather than to a request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from engine.errors import Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")


async def together(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run these side by side. The first error ends the others, and is raised as itself, so that callers know it."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


class Tasks:
    """Keeps tasks alive, logs their faults, and ends them together."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._done)
        return task

    def every(self, seconds: float, work: Callable[[], Awaitable[Any]]) -> asyncio.Task[Any]:
        """Repeat `work` after each pause. A failed round does not end the series."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    await work()
                except Unavailable as error:
                    log.warning("A periodic task has to wait: %s", error.__cause__ or error)
                except Exception:
                    log.exception("A periodic task failed, and will run again")

        return self.start(repeat())

    async def cancel(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=5)  # A library may swallow a cancellation.

    def _done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)
