"""A PostgreSQL that is frozen, locked or out of room. `make bench` measures how soon the refusals come."""

import asyncio

import asyncpg
import pytest

from engine.store import postgres as store
from tests.command_line import CommandLine
from tests.site import ENCRYPTION_KEY, ok, refused, until
from tests.standins.base import WAIT_SECONDS

CALLERS = 10 * store.POOL_SIZE
"""If each waited for its own time limit, the last would outlast the client's."""


@pytest.fixture
async def settings(postgres, tmp_path):
    return {"data_dir": tmp_path, "database_url": await postgres.new_database(), "encryption_key": ENCRYPTION_KEY}


@pytest.fixture
async def stranger(settings):
    conn = await asyncpg.connect(settings["database_url"])
    yield conn
    await conn.close()


async def all_say(site, agent, tmp_path, words):
    answers = await asyncio.gather(*(agent.post("Hello", f"s{number}") for number in range(CALLERS)))
    for answer in (*answers, await site.client().get("/healthz")):
        assert words in refused(answer, 503, "store_unavailable")
    outcome = await CommandLine(tmp_path, site).run("doctor")
    assert outcome.status == 1 and f"FAILED  database: The database {words}" in outcome.out


async def goes_on(site, agent):
    async def is_ready():
        return (await site.client().get("/healthz")).is_success

    await until(is_ready)
    assert await agent.ask("Back?", "later") == "You said: Back?"


async def test_a_frozen_server_is_named_to_every_caller(site, postgres, tmp_path):
    agent = await site.agent()
    with postgres.frozen():
        await all_say(site, agent, tmp_path, "does not answer")
    await goes_on(site, agent)


@pytest.mark.parametrize("tables", ["sessions", "configuration, sessions"])
async def test_a_lock_is_named_to_every_caller(site, stranger, tmp_path, tables, monkeypatch):
    for limit in ("engine.store.presence.ANSWER_SECONDS", "router.monitoring.storage.READY_SECONDS"):
        monkeypatch.setattr(limit, WAIT_SECONDS / 4)  # Else a stall during the wait for the lock counts as silence.
    agent = await site.agent()
    async with stranger.transaction():
        await stranger.execute(f"LOCK {tables}")
        await all_say(site, agent, tmp_path, "is locked")
    await goes_on(site, agent)


async def test_a_turn_outwaits_the_servers_full_disk(site, stranger, model, monkeypatch):
    """A trigger gives PostgreSQL's own error, since a real lack of room for its log would stop the server."""

    async def is_named():
        return "disk is full" in (await site.client().get("/healthz")).text

    monkeypatch.setattr("engine.turns.lease.PATIENCE_SECONDS", 0)
    agent = await site.agent()
    model.hold()
    receipt, step = await agent.send("Hello"), await model.next()
    await stranger.execute("""
        CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON messages EXECUTE FUNCTION no_room()
    """)
    await step.reply("Kept.")
    await until(is_named)
    await stranger.execute("DROP TRIGGER no_room ON messages")
    assert (await agent.final(receipt))["status"] == "answered"
    assert [turn["crashes"] for turn in await stranger.fetch("SELECT crashes FROM turns")] == [0]
    ok(await site.client().get("/livez"))
