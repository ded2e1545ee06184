"""The real process is killed, paused and asked to end."""

import asyncio
import signal
from contextlib import AsyncExitStack

import asyncpg
import pytest
from sqlalchemy import func, select, update

from engine.sessions.leases import Abandoned
from engine.store.tables.sessions import turns
from engine.tools.toolbox import REPEAT_REFUSED
from engine.turns import runner
from engine.turns.suspects import may_go_on
from tests.site import Process, Site, until
from tests.standins.base import WAIT_SECONDS
from tests.standins.model import echo


async def statuses(site, key="s"):
    [session] = [session for session in await site.sessions() if session["key"] == key]
    return [turn["status"] for turn in await site.turns(session["id"])]


@pytest.mark.both_stores
async def test_after_kill_9_every_message_is_answered_and_no_tool_has_run_twice(
    process, model, till, tool_server, receiver
):
    """One kill finds three sessions: in mid-stream, in mid-tool-call, and before delivery."""
    await tool_server.register(process, till)
    await process.publish(tools={"till": ["pay", "look"]}, persona="First.")
    agent = await receiver.agent(process)

    receiver.plans = ["hang"]
    await agent.send("undelivered", "delivery")
    await receiver.until(lambda: receiver.attempts)

    model.hold()
    streaming = await agent.send("streaming", "stream", headers={"Idempotency-Key": "1"})
    events = await agent.events("stream")
    step = await model.next()
    await step.say("Looking.")
    await step.reply_with_call("look", {"order": 1})
    await (await model.next()).say("Unfinished")
    while not events.text.endswith("Unfinished"):
        await events.next()
    queued = [await agent.send(text, "stream") for text in ("two", "three")]

    till.hold()
    paying = await agent.send("paying", "tool")
    await (await model.next()).reply_with_call("pay", {"order": 2})
    await till.has_runs(2)
    await process.publish(persona="Second.")
    await events.response.aclose()
    await process.kill()

    async def insisting(exchange):
        assert "Unfinished" not in str(exchange.messages)
        if exchange.new_input:
            await echo(exchange)
        elif "unknown:" in exchange.texts("tool")[-1]:
            await exchange.reply_with_call("pay", {"order": 2})
        else:
            await exchange.reply(f"{exchange.system} {exchange.texts('tool')[-1]}")

    model.script = insisting
    till.release()
    await process.start()
    assert sorted(await receiver.has(4)) == [
        f"First. {REPEAT_REFUSED}",
        "Looking.\n\nFirst. look 1: done",
        "You said: two | three",
        "You said: undelivered",
    ]
    assert till.runs == [("look", 1), ("pay", 2)]
    assert receiver.attempts.count(receiver.attempts[0]) == 2  # Under the same id, for the receiver to dedupe.
    for receipt, session in ((streaming, "stream"), (paying, "tool")):
        assert await agent.final(receipt, session) == {**receipt, "status": "answered"}
    assert [(await agent.final(receipt, "stream"))["version"] for receipt in queued] == [2, 2]
    assert await statuses(process, "stream") == ["interrupted", "answered", "answered"]
    assert (await agent.send("streaming", "stream", headers={"Idempotency-Key": "1"}))["id"] == streaming["id"]


async def test_the_fourth_crash_fails_the_turn_and_the_person_is_told(process, model, receiver):
    await process.publish()
    agent = await receiver.agent(process)
    model.hold()
    doomed, behind = await agent.send("one"), await agent.send("two")
    for _ in range(4):
        assert (await model.next()).texts() == ["one"]
        await process.kill()
        await process.start()
    second = await model.next()
    assert second.texts() == ["two"]  # "one" may have been the cause.
    await second.reply("Second.")
    assert await receiver.has(2) == ["turn_failed", "Second."]
    assert [(await agent.final(receipt))["status"] for receipt in (doomed, behind)] == ["failed", "answered"]
    assert await statuses(process) == [*["interrupted"] * 3, "failed", "answered"]


@pytest.mark.both_stores
async def test_a_turn_that_crashes_every_process_fails_alone(process, model, settings, store_kind):
    """On SQLite the process is started again. On PostgreSQL another replica takes over the leases that have run out."""
    fatal, first_wave = asyncio.Event(), asyncio.Barrier(21)

    async def script(exchange):
        if kills < 2:
            await first_wave.wait()  # After a single crash, all go on at once.
        if exchange.texts() == ["fatal"]:
            fatal.set()
        else:
            await asyncio.sleep(0.1)
        await (asyncio.Future() if kills < 2 or fatal.is_set() else echo(exchange))

    async def run_out_leases():
        database = await asyncpg.connect(settings["database_url"])
        await database.execute("UPDATE turns SET lease_until = 1")
        await database.close()

    model.script, kills = script, 0
    agent = await process.agent()
    receipts = {text: await agent.send(text, text) for text in ("fatal", *map(str, range(20)))}
    async with AsyncExitStack() as replicas:
        while kills < 4:
            await asyncio.wait_for(fatal.wait(), WAIT_SECONDS)
            await process.kill()
            fatal.clear()
            kills += 1
            if store_kind == "postgres":
                await run_out_leases()
                process = await replicas.enter_async_context(Process(model, **settings).running())
            else:
                await process.start()
        agent = await process.key()
        finals = {text: (await agent.final(receipt, text))["status"] for text, receipt in receipts.items()}
    assert finals == {**dict.fromkeys(receipts, "answered"), "fatal": "failed"}


def test_suspects_go_on_a_few_at_a_time_and_hold_up_no_other_turn():
    def going_on(waiting, running=()):
        found = [Abandoned((str(place), crashes), crashes, crashes < 4) for place, crashes in enumerate(waiting)]
        return sorted(crashes for _, crashes in may_go_on(found, running))

    assert going_on([0, 1, 1, 2, 3, 4], running=[3]) == [0, 1, 1, 4]
    assert going_on([2] * 20 + [3], running=[0, 1, 2]) == [2] * 7
    assert going_on([2] * 900) == [2] * 30
    assert going_on([3, 3], running=[2]) == []
    assert going_on([3, 3], running=[0, 1]) == [3]


async def test_sigterm_lets_a_turn_finish(model, settings):
    async def is_draining():
        return "Shutting down" in process.log

    async with Process(model, **settings, drain_seconds=600).running() as process:
        model.hold()
        stream, step = await (await process.agent()).stream("hi"), await model.next()
        stopping = asyncio.create_task(process.stop())
        await until(is_draining)
        await step.reply("In time.")
        assert (await stream.rest()).data["text"] == "In time."
        await stopping
    assert process.process.returncode == 0 and "Traceback" not in process.log


async def test_sigterm_hands_on_a_turn_that_takes_too_long(model, settings):
    async with Process(model, **settings, drain_seconds=0.1).running() as process:
        agent = await process.agent()
        model.hold()
        stream, _ = await agent.stream("hi"), await model.next()
        await process.stop()
        last = (await stream.rest()).data
        assert (last["error"]["code"], process.process.returncode) == ("restarting", 0)
        model.script = echo
        await process.start()
        assert (await agent.final(last["receipt"]))["status"] == "answered"
    assert "Traceback" not in process.log


async def test_orderly_restarts_are_no_crashes_and_limits_stay_spent(site, model, cashier):
    agent = await cashier(limits={"steps": 2})
    model.hold()
    receipt = await agent.send("go")
    await (await model.next()).reply_with_call("look", {"order": 1})
    for _ in range(4):
        await model.next()
        await site.restart()
    await (await model.next()).reply_with_call("look", {"order": 2})
    assert (await agent.final(receipt))["status"] == "answered"
    records = await site.turns((await site.sessions())[0]["id"])
    assert records[-1]["cause"] == "2 steps"
    assert sum(record["usage"]["total_tokens"] for record in records) == 2 * 18


async def test_waiting_messages_stay_one_turn_if_it_is_cut_off_before_it_gathers_them(site, model):
    agent = await site.agent()
    model.hold()
    first = await agent.send("one")
    step = await model.next()
    for text in ("two", "three"):
        await agent.send(text)
    site.app.engine.abilities.offer = lambda work: asyncio.Future()  # The next turn hangs at its very start.
    await step.reply("First.")
    await agent.final(first)
    await site.restart()
    assert (await model.next()).new_input == ["two", "three"]


@pytest.fixture
def quick_sweeps(monkeypatch):
    """Leases keep their length, and are renewed and looked at every 50 ms."""
    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.05)


@pytest.mark.both_stores
async def test_a_running_turn_renews_its_lease(quick_sweeps, site, model):
    def lease(conn):
        return conn.scalar(select(func.max(turns.c.lease_until)))

    async def is_renewed():
        return await site.app.engine.store.read(lease) > first

    model.hold()
    await (await site.agent()).send("hi")
    first = await site.app.engine.store.read(lease)
    await until(is_renewed)
    assert await statuses(site) == ["running"]


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_a_holder_that_lost_its_lease_writes_nothing_and_runs_no_tool(
    quick_sweeps, process, settings, model, till, tool_server
):
    async def has_noticed():
        return "lost its lock" in process.log

    await tool_server.register(process, till)
    agent = await process.agent(tools={"till": ["pay"]})
    model.hold()
    receipt = await agent.send("hi")
    stale = await model.next()
    async with Site(model, **settings).running() as replica:
        assert await statuses(replica) == ["running"]  # A second process leaves a good lease alone.
        process.process.send_signal(signal.SIGSTOP)
        try:
            await replica.app.engine.store.write(lambda conn: conn.execute(update(turns).values(lease_until=1)))
            successor = await model.next()
        finally:
            process.process.send_signal(signal.SIGCONT)
        await stale.say("Stale.")
        await stale.reply_with_call("pay", {"order": 1})
        await until(has_noticed)
        await successor.reply("Fresh.")
        await (await replica.key()).final(receipt)
    assert [message["text"] for message in await agent.history()] == ["hi", "Fresh."]
    assert till.runs == []
