"""Past turns run again on the draft."""

import asyncio
import base64
import time
from dataclasses import replace

import pytest
from aiohttp import web
from sqlalchemy import func, select

from engine.replay import runner
from engine.store.tables.sessions import outbox, sessions
from engine.tools.toolbox import Result, Tool
from engine.turns.ability import Ability
from tests.accounts import member, with_token
from tests.engine.replay.replays import SHOP, ended, progress, replayed, save_case, start, turns_of, write_case
from tests.site import Site, ok, refused, until
from tests.standins.model import calling, echo
from tests.standins.receiver import Receiver
from tests.standins.shop_api import ShopApi, call

ORDERS = {"orders": ["get_order", "refund"]}


@pytest.fixture
async def shop(site, model):
    model.script = calling
    async with ShopApi() as server:
        await server.register(site)
        yield server


async def rows(site, table, *conditions):
    query = select(func.count()).select_from(table).where(*conditions)
    return await site.app.engine.store.read(lambda conn: conn.scalar(query))


async def none_left(site):
    return not await rows(site, sessions, sessions.c.channel == "@replay")


@pytest.mark.both_stores
async def test_200_turns_call_no_tool_send_nothing_and_give_way_to_live_ones(site, model, shop, monkeypatch):
    monkeypatch.setattr(runner, "LOOK_SECONDS", 0.2)
    await site.publish(http_tools=ORDERS)
    async with Receiver() as receiver:
        agent = await site.key(webhook_url=receiver.url)

        async def talk(customer):
            for number in range(4):
                await agent.ask(call("refund", customer=customer, reason=f"r{number}"), f"s{customer}")
            await agent.final(await agent.send(call("refund", customer=customer), f"s{customer}"), f"s{customer}")

        await asyncio.gather(*map(talk, range(40)))
        queued = await rows(site, outbox)
        assert (len(shop.seen), queued) == (200, 40)
        await site.save(http_tools=ORDERS, persona="Draft.")
        gate, at_once, most = asyncio.Event(), set(), []

        async def script(exchange):
            if exchange.system != "Draft.":
                return None
            at_once.add(exchange)
            most.append(len(at_once))
            model.changed()
            await gate.wait()
            at_once.discard(exchange)
            return await calling(exchange)

        model.script = script
        job = await start(site, recent_sessions=40)
        await model.until(lambda: len(at_once) == 4)
        asking = asyncio.create_task(agent.ask("Anyone there?", "live"))
        await model.until(lambda: model.exchanges[-1].system != "Draft.")
        live = model.exchanges[-1]  # It was not kept waiting behind the 196 others.
        assert len(await site.sessions()) == 41
        assert len(ok(await site.admin.get("/api/search/sessions?limit=100"))["sessions"]) == 41
        began = time.monotonic()
        gate.set()

        async def has_done(count):
            return (await progress(site, job))["done"] >= count

        await until(lambda: has_done(6))
        assert set(most[8:]) == {1}  # After the two requests of each of the first four.
        assert time.monotonic() - began > 1.9 * runner.LOOK_SECONDS
        await live.reply("Yes.")
        assert await asking == "Yes."
        for count in range(20, 201, 20):
            await until(lambda count=count: has_done(count))

        job = await ended(site, job)
        assert [job[name] for name in ("turns", "done", "changed", "diverged", "failed")] == [200, 200, 0, 0, 0]
        assert (len(shop.seen), await rows(site, outbox), job["tokens"]) == (200, queued, 200 * 36)
        await receiver.has(40)
        assert len(receiver.attempts) == 40
    turns = await turns_of(site, job)
    assert {(t["old"]["calls"][0]["outcome"], t["new"]["calls"][0]["outcome"]) for t in turns} == {("ran", "recorded")}
    assert await none_left(site)
    metered = ok(await site.admin.get("/api/insight", params={"channel": "@replay"}))["groups"]
    assert sum(day["prompt_tokens"] for day in metered) == 200 * 22


@pytest.mark.both_stores
async def test_a_turn_gets_the_history_as_it_was_and_a_new_call_diverges(site, model, shop):
    agent = await site.agent(http_tools=ORDERS)
    for text in ("first", call("refund", customer=1), "third"):
        await agent.ask(text)
    before = [exchange.messages[1:] for exchange in model.exchanges]
    await site.save(http_tools=ORDERS, persona="Draft.")

    async def refunds_another(exchange):
        if exchange.new_input and exchange.new_input[0].startswith("refund"):
            return await exchange.reply_with_call("refund", {"customer": 2})
        return await calling(exchange)

    model.script = refunds_another
    estimate = ok(await site.admin.post(f"{SHOP}/replays/estimate", json={"recent_sessions": 5}))
    assert (estimate["turns"], estimate["completion_tokens"], estimate["cost"]) == (3, 28, None)
    job = await ended(site, await start(site, recent_sessions=5))
    sent = [exchange.messages[1:] for exchange in model.exchanges[4:] if exchange.new_input]
    assert sorted(sent, key=len) == [before[0], before[1], before[3]]
    [turn] = await turns_of(site, job, only="diverged")
    assert (turn["old"]["text"], turn["old"]["version"], turn["new"]["version"]) == ("POST /api/refunds", 1, None)
    assert turn["changed"] and turn["new"]["text"].startswith("No result") and len(shop.seen) == 1
    assert job["is_current"]
    await site.save(persona="Another.")
    assert not (await progress(site, job))["is_current"]


async def test_a_repeated_call_gets_its_results_in_order_and_pins_still_apply(site, model, shop):
    async def twice(exchange):
        if exchange.new_input:
            for _ in range(2):
                await exchange.call("get_order", {"order": "7"})
            return await exchange.end()
        return await exchange.reply(" then ".join(exchange.texts("tool")))

    async def counting(request):
        return web.Response(text=f"state {len(shop.seen)}")

    model.script, shop.script = twice, counting
    agent = await site.agent(http_tools=ORDERS, pins={"orders": {"get_order": {"customer": {"verified": "user"}}}})
    await agent.ask("Where is it?", user="ada")
    [turn] = await replayed(site, recent_sessions=1)
    assert turn["new"]["text"] == turn["old"]["text"] == "state 1 then state 2"
    assert len(shop.seen) == 2


async def test_a_tool_that_any_ability_adds_does_not_run(site, model):
    runs = []

    async def run(arguments):
        runs.append(arguments)
        return Result("Launched.")

    class Later(Ability):
        name = "later"

        def serves(self, snapshot):
            return True

        async def adjust(self, work, offer):
            return replace(offer, tools=[Tool("launch", "Launch.", {"type": "object"}, run, safe=True)])

    engine, model.script = site.app.engine, calling
    engine.abilities.insert(-3, Later())
    assert [each.name for each in engine.abilities[-3:]] == ["replay", "verification", "actions"]
    await site.save()
    await write_case(site, "launch", call("launch"))
    [turn] = await replayed(site, cases="all")
    assert turn["diverged"] and not runs


@pytest.mark.both_stores
async def test_contact_data_is_read_as_it_was_and_never_written(site, model):
    model.script = calling
    draft = {"attributes": {"size": {"access": "write"}}, "key_events": {}, "handoff": {}}
    agent = await site.agent(**draft)
    await agent.ask(call("set_attributes", size="XL"), user="ada")
    await agent.ask(call("open_key_event", type="repair", summary="A flat tyre"), user="ada")
    await agent.ask("hello", user="ada")
    handed = ok(await agent.post(call("hand_off", note="Help"), user="ada"))["receipt"]
    [contact] = ok(await site.admin.get("/api/contacts"))["contacts"]
    paths = (f"/api/contacts/{contact['id']}", "/api/contacts", "/api/key-events", "/api/unanswered")
    before = [ok(await site.admin.get(path)) for path in paths]
    prompts, asked = {e.new_input[0]: e.told for e in model.exchanges if e.new_input}, len(model.exchanges)

    turns = await replayed(site, recent_sessions=1)
    again = {e.new_input[0]: e.told for e in model.exchanges[asked:] if e.new_input}
    for fact in ("XL", "A flat tyre"):
        assert [fact in again[text] for text in prompts] == [fact in prompt for prompt in prompts.values()]
    assert [turn["new"]["handed_off"] for turn in turns] == [False, False, False, True]
    assert not any(turn["diverged"] or turn["failed"] for turn in turns)
    await save_case(site, handed["id"], expect={"hands_off": True})
    await write_case(site, "other", call("set_attributes", size="S"), user="ada")
    assert [turn["failed"] for turn in await replayed(site, cases="all")] == [False, False]
    assert [ok(await site.admin.get(path)) for path in paths] == before


@pytest.mark.both_stores
async def test_attachments_and_the_summary_come_along_but_no_later_summary(site, model):
    await site.profile(inputs=["file"])
    agent = await site.agent()
    note = {"name": "note.txt", "media_type": "text/plain", "data": base64.b64encode(b"Serial 4711").decode()}
    await agent.ask("Read this", attachments=[note])
    await agent.ask("second")

    async def summarising(exchange):
        await (exchange.reply("THE SUMMARY") if exchange.is_summary else echo(exchange))

    model.script = summarising
    assert await site.app.engine.compact((await site.sessions())[0]["id"])
    await agent.ask("third")
    asked = len(model.exchanges)
    turns = await replayed(site, recent_sessions=1)
    assert "Serial 4711" in turns[0]["new"]["text"] and not any(turn["changed"] for turn in turns)
    summarised = {e.new_input[0][:4]: "THE SUMMARY" in e.system for e in model.exchanges[asked:]}
    assert (summarised["Read"], summarised["thir"]) == (False, True)


@pytest.mark.both_stores
async def test_cancelling_keeps_what_is_done_and_ends_the_rest(site, model):
    await site.save()
    for number in range(8):
        await write_case(site, f"c{number}")
    model.hold()
    job = await start(site, cases="all")
    await (await model.next()).reply("One.")
    held = [await model.next() for _ in range(4)]
    assert ok(await site.admin.post(f"/api/replays/{job['id']}/cancel"))["state"] == "cancelled"
    await asyncio.gather(*(exchange.over.wait() for exchange in held))
    await until(lambda: none_left(site))
    assert ((await progress(site, job))["done"], len(model.exchanges)) == (1, 5)
    states = [check["state"] for check in ok(await site.admin.get(f"{SHOP}/checks"))["checks"]]
    assert sorted(states) == ["no_expectations"] + ["not_run"] * 7


@pytest.mark.both_stores
async def test_a_replay_survives_a_kill(process, model):
    await process.save()
    for number in range(6):
        await write_case(process, f"c{number}", f"m{number}", expect={"contains": f"m{number}"})
    model.hold()
    job = await start(process, cases="all")
    for _ in range(4):
        await model.next()
    await process.kill()
    model.script = echo
    await process.start()
    job = await ended(process, job)
    assert (job["state"], job["done"], job["failed"], len(model.exchanges)) == ("done", 6, 0, 10)


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_two_replicas_run_each_turn_once_and_one_carries_on_alone(model, settings):
    async with Site(model, **settings).running() as first, Site(model, **settings).running() as second:
        await first.save()
        for number in range(10):
            await write_case(first, f"c{number}", f"m{number}")
        assert len(await replayed(second, cases="all")) == len(model.exchanges) == 10
        model.hold()
        job = await start(second, cases="all")
        await model.next()
        await first.stop()
        model.script = echo
        for exchange in model.exchanges[10:]:
            await echo(exchange)
        job = await ended(second, job)
        assert (job["done"], job["failed"]) == (10, 0)


async def test_a_spent_budget_ends_it(site):
    await site.profile(input_price=1000, output_price=1000)
    await (await site.agent()).ask("hi")
    ok(await site.admin.put(f"{SHOP}/budget", json={"monthly": 0.01}))
    assert ok(await site.admin.post(f"{SHOP}/replays/estimate", json={"recent_sessions": 1}))["cost"] == 0.018
    job = await ended(site, await start(site, recent_sessions=1))
    assert (job["state"], job["done"]) == ("failed", 0) and "budget" in job["cause"]


async def test_wrong_choices_and_missing_rights_are_refused(site):
    other = await site.agent("other")
    await other.ask("hi")
    agent = await site.agent()

    async def choose(**choice):
        return await site.admin.post(f"{SHOP}/replays", json=choice)

    assert "recent_sessions" in refused(await choose(), 422, "invalid_request")
    refused(await choose(recent_sessions=3), 409, "nothing_to_replay")
    refused(await choose(cases=["none"]), 404, "not_found")
    refused(await choose(sessions=[(await site.sessions("other"))[0]["id"]]), 404, "not_found")
    await save_case(site, ok(await agent.post("My address is ..."))["reply"]["id"])
    job = await ended(site, await start(site, cases="all"))
    script = await with_token(site, await member(site, "editor"), "read", "edit")
    for path in (f"{SHOP}/cases", f"{SHOP}/cases/case-1", f"/api/replays/{job['id']}/turns"):
        refused(await script.get(path), 403, "forbidden")
    assert ok(await script.get(f"{SHOP}/checks"))["passed"]
