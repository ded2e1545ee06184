"""Keeps heavy work in the middle of a transaction off the event loop."""

import asyncio
from collections.abc import Callable

from sqlalchemy.util.concurrency import await_, in_greenlet  # noqa: TID251  # SQLAlchemy is capped.

from engine.store.interface import P, T


def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """On PostgreSQL a transaction runs on the event loop, so `work` goes to a thread. On SQLite it is in one."""
    return await_(asyncio.to_thread(work, *args, **kwargs)) if in_greenlet() else work(*args, **kwargs)
