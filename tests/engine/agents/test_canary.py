"""A version for a share of the sessions."""

import asyncio
import itertools

import pytest

from engine.agents import canaries
from engine.base.ids import new_id
from engine.messages import Inbound, Origin
from tests.engine.insight.figures import SHOP, alerts_of, fails_when_told, open_canary, state
from tests.site import Site, ok, refused, until

both_stores = pytest.mark.both_stores


async def version(agent, session="s", text="hi"):
    return (await agent.post(text, session)).json()["receipt"]["version"]


async def versions(agent, count):
    return await asyncio.gather(*(version(agent, f"s{n}") for n in range(count)))


async def ended(site):
    return await state(site) != "open"


async def test_of_2000_sessions_a_tenth_gets_the_canary_and_none_changes_sides(site, model, monkeypatch):
    async def one(n):
        awaited = await site.app.engine.follow(Origin("shop", "@api"), Inbound(f"s{n}", "hi"))
        await awaited.wait()
        return awaited.outcome.version

    async def all_sessions():
        return [found for n in range(0, 2000, 100) for found in await asyncio.gather(*map(one, range(n, n + 100)))]

    numbers = {prefix: itertools.count() for prefix in ("ses", "msg", "rep")}  # So that the draw is the same each time.
    monkeypatch.setattr("engine.sessions.inbox.new_id", lambda prefix: f"{prefix}_{next(numbers[prefix]):028}")
    model.script = lambda exchange: exchange.reply("Yes.")
    await site.publish()
    await open_canary(site, 10)
    first = await all_sessions()
    await site.restart()
    assert await all_sessions() == first
    assert first.count(1) + first.count(2) == 2000
    assert 160 <= first.count(2) <= 240
    sides = ok(await site.admin.get(f"{SHOP}/canary"))
    assert [sides[side]["turns"] for side in ("live_figures", "canary_figures")] == [2 * first.count(n) for n in (1, 2)]


def test_each_canary_draws_other_sessions():
    sessions = [new_id("ses") for _ in range(20_000)]
    second, third = ({each for each in sessions if canaries.takes(n, 10, each)} for n in (2, 3))
    assert 100 < len(second & third) < 300


@both_stores
@pytest.mark.parametrize(
    ("action", "body", "after", "fate"),
    [
        ("canary/promote", {}, 2, "promoted"),
        ("canary/withdraw", {"version": 2}, 1, "withdrawn"),
        ("publish", {}, 3, "replaced"),
        ("rollback", {"version": 1}, 3, "replaced"),
    ],
)
async def test_ending_it_reaches_every_session_with_its_next_turn(site, action, body, after, fate):
    agent = await site.agent()
    await open_canary(site, 50)
    assert set(await versions(agent, 24)) == {1, 2}
    assert ok(await site.admin.get(SHOP))["live_version"] == 1
    ok(await site.admin.post(f"{SHOP}/{action}", json=body))
    assert set(await versions(agent, 24)) == {after}
    assert (await state(site), ok(await site.admin.get(SHOP))["live_version"]) == (fate, after)
    refused(await site.admin.post(f"{SHOP}/canary/promote"), 409, "no_canary")


async def test_a_running_turn_keeps_the_canary_and_a_waiting_message_does_not(site, model):
    agent = await site.agent()
    await open_canary(site, 100)
    model.hold()
    first, running = await agent.send("one"), await model.next()
    second = await agent.send("two")
    ok(await site.admin.post(f"{SHOP}/canary/withdraw"))
    await running.reply("One.")
    await (await model.next()).reply("Two.")
    assert [(await agent.final(receipt))["version"] for receipt in (first, second)] == [2, 1]


async def test_what_cannot_be_meant_is_refused_and_changes_nothing(site):
    await site.save()
    refused(await site.admin.post(f"{SHOP}/publish", json={"canary_percent": 10}), 409, "agent_not_published")
    refused(await site.admin.get(f"{SHOP}/canary"), 404, "no_canary")
    assert await site.publish() == 1
    for percent in (0, -1, 100.5, "10", True):
        response = await site.admin.post(f"{SHOP}/publish", json={"canary_percent": percent})
        assert "canary_percent" in refused(response, 422, "invalid_request")
    assert [await open_canary(site, 10), await open_canary(site, 0.5)] == [2, 3]
    stale = await site.admin.post(f"{SHOP}/canary/promote", json={"version": 2})
    assert "version 3, is open" in refused(stale, 409, "no_canary")
    refused(await site.admin.post("/api/agents/other/canary/promote"), 404, "not_found")


@both_stores
async def test_what_a_canary_uses_stays_in_place(site, model):
    await site.publish()
    await site.profile("next")
    await open_canary(site, 10, profile="next")
    assert "the canary of shop" in refused(await site.admin.delete("/api/profiles/next"), 409, "in_use")
    moved = {"base_url": f"{model.url}/elsewhere", "model": "m"}
    refused(await site.admin.put("/api/profiles/next", json=moved), 409, "in_use")
    ok(await site.admin.post(f"{SHOP}/canary/withdraw"))
    ok(await site.admin.delete("/api/profiles/next"))


@both_stores
async def test_a_canary_with_a_broken_model_withdraws_itself_after_20_turns(site, model):
    model.script, agent = fails_when_told, await site.agent()
    await open_canary(site, 100, "Broken.")
    assert await versions(agent, 19) == [2] * 19
    assert ok(await site.admin.get(f"{SHOP}/canary"))["canary"]["state"] == "open"
    async with alerts_of(site, kinds=["canary"]) as heard:
        await version(agent)
        await until(lambda: ended(site))
        assert "version 2, has withdrawn itself: 20 of its 20 turns failed" in (await heard(1))[0]
    assert (await state(site), await agent.ask("hi")) == ("failed", "Fine.")
    assert "withdrew itself" in refused(await site.admin.post(f"{SHOP}/canary/promote"), 409, "no_canary")


async def test_only_failures_beyond_those_of_the_live_version_meanwhile_count(site, model):
    model.script, agent = fails_when_told, await site.agent()
    for _ in range(10):
        await version(agent, "earlier", "fail")
    await open_canary(site, 50)
    await versions(agent, 24)
    await open_canary(site, 50)
    sides = await versions(agent, 24)

    async def fill(side, turns, failures):
        for n in range(turns - sides.count(side)):
            await version(agent, f"s{sides.index(side)}", "fail" if n < failures else "hi")

    await fill(1, turns=40, failures=8)
    await fill(3, turns=39, failures=0)
    for _ in range(25):  # 25 of 64 is just short of 20 points above 8 of 40.
        await version(agent, f"s{sides.index(3)}", "fail")
    ok(await site.admin.post(f"{SHOP}/debug", json={"text": "hi"}))
    assert ok(await site.admin.get(f"{SHOP}/canary"))["canary"]["state"] == "open"
    await version(agent, f"s{sides.index(3)}", "fail")
    found = ok(await site.admin.get(f"{SHOP}/canary"))
    counts = [(found[side]["failures"], found[side]["turns"]) for side in ("canary_figures", "live_figures")]
    assert (found["canary"]["state"], counts) == ("failed", [(26, 65), (8, 40)])


async def test_failures_that_a_process_did_not_live_to_judge_are_judged_by_the_next(site, model):
    model.script, agent = fails_when_told, await site.agent()
    await open_canary(site, 100, "Broken.")
    site.app.engine.insight.notice_failure = lambda change: None
    await site.app.engine.tasks.cancel()
    await versions(agent, 20)
    assert await state(site) == "open"
    await site.restart()
    await until(lambda: ended(site))


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_replicas_agree_on_the_sides_and_add_their_failures_up(site, model, settings):
    model.script, here = fails_when_told, await site.agent()
    async with Site(model, **settings).running() as replica:
        there = await replica.key()
        await open_canary(site, 50)
        assert await versions(here, 30) == await versions(there, 30)
        await open_canary(site, 100, "Broken.")
        await asyncio.gather(*(version(agent, f"{agent.key[-6:]}{n}") for agent in (here, there) for n in range(10)))
        await until(lambda: ended(site))
        found = ok(await replica.admin.get(f"{SHOP}/canary"))
        assert (found["canary"]["state"], found["canary_figures"]["turns"]) == ("failed", 20)
        assert [await version(here), await version(there)] == [1, 1]
