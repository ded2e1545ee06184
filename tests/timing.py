"""Lets a test decide when something happens, where a real time limit would race with the machine."""

import asyncio
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import asyncpg
import pytest

from engine.models import backoff, retries, watchdog
from engine.models.protocols import chat_stream, messages_stream, responses_stream, stream
from engine.turns.abilities import Abilities
from tests.site import until
from tests.standins.base import WAIT_SECONDS

LIMIT_SECONDS = 7777
"""For a time limit that only `time_runs_out` brings to its end."""

LONGEST_STEP = 0.1
"""How many seconds of one stall the clock of `stalls_left_out` counts."""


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


@contextmanager
def stalls_left_out():
    """The clock behind a profile's `retry_seconds` and `timeout_seconds` stands still while this process does."""
    loop, timer = asyncio.get_running_loop(), None
    read_at = shown = time.monotonic()

    def clock():
        nonlocal read_at, shown
        before, read_at = read_at, time.monotonic()
        shown += min(read_at - before, LONGEST_STEP)
        return shown

    def tick():
        nonlocal timer
        clock()
        timer = loop.call_later(LONGEST_STEP / 2, tick)

    with ExitStack() as stack:
        for module in (backoff, retries, watchdog, stream, chat_stream, messages_stream, responses_stream):
            stack.enter_context(patch.object(module, "monotonic", clock))
        tick()
        stack.callback(lambda: timer.cancel())
        yield


@pytest.fixture
def patient_with_services(monkeypatch):
    """A server in this process does not take a stall of the machine for an outage of PostgreSQL or Redis."""
    seconds, connect = WAIT_SECONDS // 2, asyncpg.connect

    def connect_patiently(*arguments, **options):
        if settings := options.get("server_settings"):
            options["server_settings"] = settings | {"idle_in_transaction_session_timeout": f"{seconds}s"}
        return connect(*arguments, **options)

    for limit in (
        "engine.store.postgres.LOCK_SECONDS",
        "engine.store.postgres.ANSWER_SECONDS",
        "engine.store.presence.ANSWER_SECONDS",
        "engine.store.presence.SILENT_SECONDS",
        "engine.live.relay.ANSWER_SECONDS",
        "router.monitoring.storage.READY_SECONDS",
    ):
        monkeypatch.setattr(limit, seconds)
    monkeypatch.setattr(asyncpg, "connect", connect_patiently)
