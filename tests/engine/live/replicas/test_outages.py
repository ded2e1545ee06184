"""The way to PostgreSQL breaks."""

import asyncio
from contextlib import closing, suppress

import pytest
from sqlalchemy import select, text, update

from engine.store import Outage, open_store, presence
from engine.store.tables.sessions import turns
from engine.turns import runner
from tests.site import refused, until
from tests.standins.receiver import Receiver


class Wire:
    """Passes connections on to PostgreSQL, until it is told to break them."""

    def __init__(self, port):
        self._port = port
        self._writers = set()
        self.down = self.silent = False
        self.lose_commit_after = None
        """Bytes that mark the transaction whose commit gets no answer."""

    def cut(self):
        self.down = True
        for writer in list(self._writers):
            writer.close()

    async def serve(self, reader, writer):
        if self.down:
            return writer.close()
        self._writers.add(writer)  # Before any wait, or a cut could miss it.
        marked = losing = False

        def outward(data):
            nonlocal marked, losing
            if self.lose_commit_after and self.lose_commit_after in data:
                marked, self.lose_commit_after = True, None
            losing = marked and b"COMMIT" in data
            return True

        with closing(writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            with closing(far_writer):
                await asyncio.gather(
                    self._pipe(reader, far_writer, outward), self._pipe(far_reader, writer, lambda _: not losing)
                )
        return self._writers.discard(writer)

    async def _pipe(self, reader, writer, passes):
        with suppress(ConnectionError, RuntimeError):
            while (data := await reader.read(65536)) and passes(data):
                if not self.silent:
                    writer.write(data)
        writer.close()


@pytest.fixture
async def wire(postgres):
    wire = Wire(postgres.port)
    async with await asyncio.start_server(wire.serve, "127.0.0.1") as server:
        wire.port = server.sockets[0].getsockname()[1]
        yield wire


@pytest.fixture
def settings(settings, postgres, wire, monkeypatch):
    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.1)
    return {**settings, "database_url": settings["database_url"].replace(f":{postgres.port}/", f":{wire.port}/")}


async def crashes(site):
    return await site.app.engine.store.read(lambda conn: conn.scalars(select(turns.c.crashes)).all())


async def test_nothing_is_acknowledged_and_a_turn_waits_with_its_answer(site, model, wire):
    agent = await site.agent()
    model.hold()
    stream, step = await agent.stream("hi"), await model.next()
    wire.cut()
    await step.reply("Kept.")
    response = await agent.post("lost", "other")
    refused(response, 503, "store_unavailable")
    assert response.headers["Retry-After"]
    wire.down = False
    assert (await stream.rest()).data["text"] == "Kept."
    assert (len(model.exchanges), await crashes(site), len(await site.sessions())) == (1, [0], 1)


async def test_a_delivery_is_not_repeated_for_an_outage(site, wire):
    async with Receiver() as receiver:
        await site.publish()
        agent = await receiver.agent(site)
        cutting = asyncio.create_task(receiver.until(lambda: receiver.attempts))
        receiver.changed, changed = lambda: (wire.cut(), changed()), receiver.changed
        await agent.send("hi")
        await cutting
        refused(await agent.post("again"), 503, "store_unavailable")
        wire.down = False

        async def is_sent():
            return (await agent.history())[0]["receipt"]["delivery"]["status"] == "sent"

        await until(is_sent)
        assert len(receiver.attempts) == 1


async def test_a_caller_gets_the_reply_whose_commit_got_no_answer(site, model, wire):
    agent = await site.agent()
    wire.lose_commit_after = b"You said"
    assert await agent.ask("hi") == "You said: hi"
    assert (wire.lose_commit_after, len(model.exchanges)) == (None, 1)


async def test_a_turn_goes_on_at_once_from_a_checkpoint_whose_commit_got_no_answer(site, model, wire):
    agent = await site.agent()
    model.hold()
    stream, step = await agent.stream("hi"), await model.next()
    wire.lose_commit_after = b"Looking."
    await step.say("Looking.")
    await step.reply_with_call("look")
    await (await model.next()).reply("Done.")
    assert (await stream.rest()).data["text"] == "Looking.\n\nDone."
    assert await crashes(site) == [0, 0]


async def test_a_message_whose_commit_got_no_answer_is_answered_once(site, model, wire):
    agent, once = await site.agent(), {"Idempotency-Key": "1"}
    wire.lose_commit_after = b"my question"
    refused(await agent.post("my question", headers=once), 503, "store_unavailable")
    await site.app.engine.store.write(lambda conn: conn.execute(update(turns).values(lease_until=1)))
    assert await agent.ask("my question", headers=once) == "You said: my question"
    assert len(model.exchanges) == 1


async def test_a_process_shows_itself_again_after_an_outage(site, settings, wire):
    async def holders():
        locks = "SELECT pid FROM pg_locks l JOIN pg_database d ON d.oid = l.database"
        ours = "WHERE locktype = 'advisory' AND mode = 'ShareLock' AND datname = current_database()"
        return await site.app.engine.store.read(lambda conn: set(conn.scalars(text(f"{locks} {ours}"))))

    async def is_back():
        with suppress(Outage):
            return (now := await holders()) and not now & before

    before = await holders()
    wire.cut()
    wire.down = False
    await until(is_back)
    second = await open_store(settings["data_dir"], settings["database_url"])
    try:
        assert (await second.leave(), await site.app.engine.store.leave()) == (False, True)
    finally:
        await second.close()


async def test_a_server_that_falls_silent_is_given_up(site, wire, monkeypatch):
    store = site.app.engine.store
    await store.read(lambda conn: None)
    monkeypatch.setattr(presence, "ANSWER_SECONDS", 0.2)
    wire.silent = True
    with pytest.raises(Outage):
        await store.read(lambda conn: None)
    wire.cut()
    wire.silent = wire.down = False
