"""What is counted, and at which price."""

import asyncio
import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete

from engine.insight import rollup
from engine.sessions.work import Session
from engine.store.tables.sessions import sessions
from engine.usage import counters
from engine.usage.progress import Progress
from tests.engine.insight.figures import PRICES, SHOP, by, fails_when_told, insight, totals
from tests.site import Site, ok, refused, until
from tests.standins.model import calling
from tests.visitors import Visitor, share

both_stores = pytest.mark.both_stores


@both_stores
async def test_token_totals_equal_what_the_model_reported(site, model):
    reported = []

    async def script(exchange):
        reported.append((100 + 13 * len(reported), 1 + len(reported)))
        if exchange.is_summary:
            await exchange.say("A summary.")
        elif exchange.new_input == ["tool"]:
            await exchange.call("missing")
        elif exchange.new_input != ["nothing"]:  # An empty answer is paid for, tried again, and fails.
            await exchange.say("Fine.")
        await exchange.end(usage=dict(zip(("prompt_tokens", "completion_tokens"), reported[-1], strict=True)))

    model.script = script
    await site.profile(context_window=8192, input_price=3, output_price=15)
    agent = await site.agent()
    for text in ("tool", "a" * 9000, "b" * 9000, "c" * 9000, "d"):
        await agent.ask(text)
    assert any(exchange.is_summary for exchange in model.exchanges)
    assert await site.app.engine.compact((await site.sessions())[0]["id"])
    refused(await agent.post("nothing", "other"), 502, "model_failed")
    ok(await site.admin.post(f"{SHOP}/debug", json={"text": "hi"}))

    prompt, completion = map(sum, zip(*reported, strict=True))
    assert await totals(site, "prompt_tokens", "completion_tokens", "total_tokens", "unreported_tokens", "cost") == (
        prompt,
        completion,
        prompt + completion,
        0,
        pytest.approx((3 * prompt + 15 * completion) / 1e6),
    )
    assert await totals(site, "turns", "failures", "tool_calls") == (7, 1, 1)
    assert await by(site, "channel", "turns") == {"@api": 6, "@debug": 1}
    assert await by(site, "version", "turns") == {0: 1, 1: 6}


async def test_a_turn_is_costed_by_the_profile_that_answered_it(site, model):
    model.script = lambda exchange: exchange.fail(401) if exchange.body["model"] == "dear" else exchange.reply("Fine.")
    await site.profile(model="dear", input_price=1e6, output_price=1e6)
    await site.profile("spare", **PRICES)
    await (await site.agent(fallback_profile="spare")).ask("hi")
    assert await totals(site, "cost", "failures") == (0.05, 0)


async def test_prices_need_no_publishing_but_stay_with_their_model(site):
    agent = await site.agent()
    await agent.ask("free")
    await site.profile(**PRICES)
    assert ok(await site.admin.get(SHOP))["changes"] == []
    await agent.ask("priced")
    assert await totals(site, "cost") == (0.05,)
    await site.publish()
    await site.profile(model="dear", input_price=1e6, output_price=1e6)
    await agent.ask("still on the published model")
    assert await totals(site, "cost") == (0.1,)


async def test_usage_that_is_not_reported_is_estimated_apart_and_paid_for(site, model):
    async def silent_on_usage(exchange):
        await exchange.say("Fine.")
        await exchange.end(usage=None)

    model.script = silent_on_usage
    await site.profile(input_price=1e6, output_price=1e6)
    await (await site.agent()).ask("hi")
    reported, estimated, cost = await totals(site, "total_tokens", "unreported_tokens", "cost")
    assert reported == 0 < estimated == cost


async def test_a_turn_that_a_crash_cut_off_counts_once(process, model):
    await process.profile(**PRICES)
    agent = await process.agent()
    await agent.ask("just before")
    model.hold()
    receipt = await agent.send("hi")
    await (await model.next()).reply_with_call("missing")
    await model.next()
    await process.kill()
    model.script = calling
    await process.start()
    assert (await agent.final(receipt))["status"] == "answered"
    assert await totals(process, "turns", "total_tokens") == (2, 54)
    lost, cost = await totals(process, "unreported_tokens", "cost")
    assert lost > 0
    assert cost == pytest.approx(0.15 + lost * PRICES["input_price"] / 1e6)


@both_stores
@pytest.mark.parametrize("cut_by", ["takeover", "erasure", "restart"])
async def test_a_request_that_is_cut_off_is_counted_once(site, model, cut_by):
    await site.profile(input_price=1e6, output_price=1e6)
    agent = await site.agent()
    model.hold()
    events = await agent.stream("hi")
    await (await model.next()).reply_with_call("missing")
    await (await model.next()).say("One moment, ")
    await events.next("delta")
    session = f"/api/sessions/{(await site.sessions())[0]['id']}"
    if cut_by == "restart":
        model.script = calling
        await site.restart()
        await until(lambda: has(site, "turns"))
    elif cut_by == "takeover":
        ok(await site.admin.post(f"{session}/takeover"))
    else:
        ok(await site.admin.delete(session))
    await until(lambda: has(site, "unreported_tokens"))
    reported, estimated, cost = await totals(site, "total_tokens", "unreported_tokens", "cost")
    assert reported == (36 if cut_by == "restart" else 18)
    assert cost == reported + estimated


async def has(site, figure):
    return any(await totals(site, figure))


@both_stores
async def test_merged_messages_handoffs_and_thumbs_are_counted_and_outlive_their_sessions(site, model):
    agent = await site.agent()
    model.hold()
    await agent.send("one")
    running = await model.next()
    waiting = [await agent.send(text) for text in ("two", "three", "four")]
    model.script = fails_when_told
    await running.reply("One.")
    await agent.final(waiting[-1])
    for _ in range(2):
        ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover"))

    visitor = Visitor(site, await share(site))
    reply = await visitor.ask("hi")
    for thumb, counts in (("down", (0, 1)), ("down", (0, 1)), (None, (0, 0)), ("down", (0, 1)), ("up", (1, 0))):
        await asyncio.gather(*(visitor.http.put(f"/ratings/{reply['id']}", json={"rating": thumb}) for _ in range(2)))
        assert await totals(site, "thumbs_up", "thumbs_down") == counts

    await agent.ask("not yet summed up", "another")
    await site.app.engine.store.write(lambda conn: conn.execute(delete(sessions)))
    assert await totals(site, "turns", "merged_messages", "handoffs", "thumbs_up") == (4, 2, 1, 1)


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_replicas_that_sum_up_at_once_count_each_turn_once(site, model, settings, monkeypatch):
    monkeypatch.setattr(rollup, "BATCH", 3)
    here = await site.agent()
    async with Site(model, **settings).running() as replica:
        there = await replica.key()

        async def talk(agent, where, session):
            for _ in range(4):
                await agent.ask("hi", session)
                await insight(where)

        sides = [(here, site), (there, replica)] * 5
        await asyncio.gather(*(talk(agent, where, f"s{n}") for n, (agent, where) in enumerate(sides)))
        assert await totals(replica, "turns", "total_tokens") == (40, 720)


@both_stores
async def test_figures_are_chosen_and_grouped_by_day_agent_channel_and_version(site):
    for name in ("shop", "help"):
        await site.save(name)
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(5)
    eve, day, long_ago = (f"{midnight - timedelta(days):%Y-%m-%d}" for days in (1, 0, 90))

    def record(conn):
        for agent, channel, version, seconds, turns in (
            ("shop", "bot", 1, -0.001, 1),
            ("shop", "bot", 2, 0, 2),
            ("shop", "@api", 2, 86_399, 4),
            ("help", "bot", 1, 5, 8),
            ("shop", "bot", 1, -90 * 86_400, 16),
            (None, "@chat", None, 0, 32),
            ("deleted", "bot", 1, 0, 64),
        ):
            session = Session("s", agent, channel, "k")
            counters.count(conn, session, version, midnight.timestamp() + seconds, {"turns": turns})
        counters.spend(conn, "help", "@replay", Progress(prompt_tokens=5, cost=2))

    await site.app.engine.store.write(record)
    assert await by(site, "day", "turns", until=day) == {eve: 1, day: 14}
    assert await by(site, "agent", "turns", since=long_ago) == {"help": 8, "shop": 23}
    assert await by(site, "version", "turns", agent="shop", channel="bot") == {1: 1, 2: 2}
    assert await by(site, "channel", "cost", version=0) == {"@replay": 2}

    exported = await site.admin.get("/api/insight.csv", params={"by": "day, channel", "agent": "shop"})
    rows = csv.DictReader(io.StringIO(exported.content.decode("utf-8-sig")))
    assert [(row["day"], row["channel"], row["turns"], row["currency"]) for row in rows] == [
        (eve, "bot", "1", "USD"),
        (day, "'@api", "4", "USD"),
        (day, "bot", "2", "USD"),
    ]
    ok(await site.admin.delete(SHOP))
    await site.save()
    assert await totals(site, "turns", agent="shop") == (0,)


async def test_time_to_first_token_is_averaged_and_its_percentiles_estimated(site):
    await (await site.agent()).ask("hi")
    [turn] = await site.turns((await site.sessions())[0]["id"])
    assert await totals(site, "first_token_mean_ms") == (turn["first_token_ms"],)

    counts = {"first_token_ms": 100 * 900, "first_token_to_500": 90, "first_token_to_5000": 10}
    await site.app.engine.store.write(counters.count, Session("s", "shop", "bot", "k"), 1, turn["started_at"], counts)
    names = ("first_token_mean_ms", "first_token_median_ms", "first_token_p95_ms")
    assert await totals(site, *names, channel="bot") == (900, 433, 4000)
    assert await totals(site, *names, channel="silent") == (None, None, None)


async def test_a_wrong_query_names_its_fault(site):
    for query, fault in (
        ({"by": "week"}, "by: must be some of day"),
        ({"since": "1.2.2026"}, "since"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "since: must not be after"),
        ({"until": "0001-01-01"}, "until"),
    ):
        assert fault in refused(await site.admin.get("/api/insight", params=query), 422, "invalid_request")
    refused(await site.admin.get("/api/insight", params={"agent": "nobody"}), 404, "not_found")
