"""Lets a test decide when something happens, where a real time limit would race with the machine."""

import asyncio
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from engine.turns.abilities import Abilities
from tests.site import until

LIMIT_SECONDS = 7777
"""For a time limit that only `time_runs_out` brings to its end."""


@pytest.fixture
def time_runs_out(monkeypatch):
    """Gives a function that waits for a running `asyncio.timeout` of `LIMIT_SECONDS`, and expires it."""
    running, enter, leave = set(), asyncio.Timeout.__aenter__, asyncio.Timeout.__aexit__

    def entering(timeout):
        if LIMIT_SECONDS - 600 < (timeout.when() or 0) - asyncio.get_running_loop().time() < LIMIT_SECONDS + 1:
            running.add(timeout)
        return enter(timeout)

    def leaving(timeout, *error):
        running.discard(timeout)
        return leave(timeout, *error)

    async def take():
        return running and running.pop()

    async def expire():
        (await until(take)).reschedule(0)

    monkeypatch.setattr(asyncio.Timeout, "__aenter__", entering)
    monkeypatch.setattr(asyncio.Timeout, "__aexit__", leaving)
    return expire


@contextmanager
def turns_held():
    """Turns in this process wait at their start until the block ends, so that no message comes too late for one."""
    released, offer = asyncio.Event(), Abilities.offer

    async def held(abilities, work):
        await released.wait()
        return await offer(abilities, work)

    with patch.object(Abilities, "offer", held):
        try:
            yield
        finally:
            released.set()
