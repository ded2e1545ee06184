"""A failed turn shows on the desk and alerts, and the team has the agent answer again."""

import asyncio
import time

import pytest

from engine.messages.notices import notice
from router.routing.answer_queue import AT_ONCE
from tests.accounts import member
from tests.command_line import CommandLine
from tests.people import call, desk, latest_session
from tests.router.alerts.test_alerts import Webhook
from tests.site import Site, ok, refused, until
from tests.standins.model import calling
from tests.standins.receiver import Receiver
from tests.visitors import Visitor, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

SORRY = notice("failed", "en")


def wrong_key(exchange):
    return exchange.fail(401, "Incorrect API key.")


async def failures(site, *names):
    return [tuple(each[name] for name in names) for each in (await desk(site))["failures"]]


async def until_failures(site, *states):
    async def probe():
        return [state for (state,) in await failures(site, "state")] == list(states)

    await until(probe)


async def again(site, session=None):
    return await site.admin.post(f"/api/sessions/{session or await latest_session(site)}/answer-again")


async def all_again(site, **body):
    return ok(await site.admin.post("/api/failures/answer-again", json={"since": 0, **body}))


@pytest.mark.both_stores
async def test_a_failure_shows_without_handoff_and_two_colleagues_have_it_answered_once(site, model, telegram):
    await site.publish(greeting=False)
    await telegram.connect(site)
    model.script = wrong_key
    for count, text in enumerate(("Where is my bike?", "Hello?"), 1):
        await telegram.say(1, text)
        await telegram.read(1, count)
    [(session, text, cause)] = await failures(site, "id", "text", "cause")
    assert (text, (await desk(site))["follow_ups"]) == ("Hello?", []) and "401" in cause

    ok(await again(site))
    await until_failures(site, "open")
    model.hold()
    staff = [await member(site, "staff", name) for name in ("kim", "lee")]
    answers = await asyncio.gather(*(each.post(f"/api/sessions/{session}/answer-again") for each in staff))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    step = await model.next()
    assert (step.texts(), await failures(site, "state")) == (["Where is my bike?", "Hello?"], [("running",)])
    await step.reply("It comes on Monday.")
    assert await telegram.read(1, 3) == [SORRY, SORRY, "It comes on Monday."]
    assert await failures(site, "id") == []
    refused(await again(site), 409, "nothing_failed")
    log = ok(await site.admin.get("/api/audit"))["records"]
    assert [each["action"] for each in log].count("answer_again") == 2


async def test_an_api_caller_keeps_its_one_final_receipt_and_gets_the_late_reply(site, model):
    await site.publish()
    async with Receiver() as receiver:
        agent, key = await receiver.agent(site), {"Idempotency-Key": "1"}
        model.script = wrong_key
        refused(await agent.post("one", "blocking", headers=key), 502, "model_failed")
        failed = await agent.final(await agent.send("two", "async"), "async")
        events = await agent.events("blocking", after=0)
        model.script = calling
        assert await all_again(site) == {"queued": 2, "skipped": 0}
        assert await receiver.has(2) == ["model_failed", "You said: two"]
        error, reply = (request.json for request in receiver.requests)
        assert error["receipts"] == reply["receipts"] == [failed]
        assert len(set(receiver.attempts)) == 2
    assert (await events.next("reply")).data["text"] == "You said: one"
    assert [event.data["status"] for event in events.seen if event.name == "receipt"] == ["running", "failed"]
    assert [each["text"] for each in await agent.history("blocking")] == ["one", "You said: one"]
    refused(await agent.post("one", "blocking", headers=key), 502, "model_failed")


async def test_the_turn_goes_on_after_a_restart_and_repeats_no_tool_call(site, model):
    agent = await site.agent(key_events={}, message_mode="APPEND")
    model.hold()
    receipt = await agent.send("My wheel is bent")
    await (await model.next()).reply_with_call("open_key_event", {"type": "complaint", "summary": "Bent"})
    await wrong_key(await model.next())
    await agent.final(receipt)
    ok(await again(site))
    await model.next()
    await site.restart()
    step = await model.next()
    assert [message["role"] for message in step.body["messages"]] == ["system", "user", "assistant", "tool"]
    joined = await agent.send("And the bell")
    await step.reply("Too early.")
    await (await model.next()).reply("Both are noted.")
    assert (await agent.final(joined))["status"] == "answered"
    assert (await agent.history())[-1]["text"] == "Both are noted." and await failures(site, "id") == []


async def test_a_withdrawn_message_outlasts_the_answer_to_one_that_waited_behind_it(site, model, monkeypatch):
    monkeypatch.setattr("engine.turns.recovery.MOST_CRASHES", 0)
    agent = await site.agent()
    model.hold()
    _, behind = await agent.send("one"), await agent.send("two")
    await model.next()
    await site.restart()
    await (await model.next()).reply("Second.")
    await agent.final(behind)
    assert await failures(site, "text", "state") == [("one", "open")]
    ok(await again(site))
    step = await model.next()
    assert step.texts() == ["two", "one"]
    await step.reply("First.")
    await until_failures(site)
    assert (await agent.history())[-1]["text"] == "First."


async def test_a_broken_turn_shows_and_a_trial_does_not(site, monkeypatch, caplog):
    agent = await site.agent()
    monkeypatch.setattr(site.app.engine.abilities, "offer", None)
    refused(await site.admin.post("/api/agents/shop/debug", json={"text": "hi"}), 502, "turn_failed")
    async with Webhook() as hook:
        await hook.target(site)
        assert (await failures(site, "id"), await hook.all_so_far(site)) == ([], [])
        hook.posts.clear()
        refused(await agent.post("hi"), 502, "turn_failed")
        [alert] = await hook.all_so_far(site)
    assert await failures(site, "id") == [(alert["session_id"],)]
    caplog.clear()  # A broken turn is logged as a fault.


@pytest.mark.parametrize("how", ["writes again", "messages", "resolve", "dismiss"])
async def test_the_entry_goes_when_the_matter_is_settled(site, model, how):
    agent, model.script = await site.agent(), wrong_key
    await agent.post("one")
    await all_again(site, since=time.time() + 60)
    assert await failures(site, "state") == [("open",)]
    model.script = calling
    if how == "writes again":
        assert await agent.ask("two") == "You said: one | two"
    elif how == "dismiss":
        assert ok(await site.admin.post("/api/failures/dismiss", json={"since": 0})) == {"dismissed": 1}
    else:
        ok(
            await site.admin.post(
                f"/api/sessions/{await latest_session(site)}/{how}",
                json={"text": "Kim here"} if how == "messages" else {},
            )
        )
    assert await failures(site, "id") == []
    refused(await again(site), 409, "nothing_failed")


@pytest.mark.both_stores
async def test_what_cannot_be_answered_again_says_why_and_stays(site, model):
    agent, model.script = await site.agent(), wrong_key
    await agent.post("taken")
    taken = await latest_session(site)
    ok(await site.admin.post(f"/api/sessions/{taken}/takeover"))
    refused(await again(site), 409, "with_staff")
    await agent.http.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "once"}]})
    refused(await again(site), 409, "one_off")
    visitor = Visitor(site, await widget(site))
    ok(await visitor.post("closed"))
    await until_failures(site, "open", "blocked", "blocked")
    ok(await visitor.http.post("/new"))
    refused(await again(site), 409, "session_closed")
    ok(await visitor.post("gone"))
    await until_failures(site, "open", *["blocked"] * 3)
    ok(await site.admin.delete("/api/channels/site"))
    refused(await again(site), 409, "channel_gone")
    thrifty = await site.key(daily_tokens=1)
    await thrifty.post("poor", "poor")
    poor, model.script = await latest_session(site), calling
    await thrifty.ask("spends it all", "rich")
    refused(await again(site, poor), 429, "budget_spent")

    requests = len(model.exchanges)
    assert await all_again(site) == {"queued": 2, "skipped": 3}
    await until_failures(site, "open", "open", *["blocked"] * 3)
    obstacles = dict(await failures(site, "text", "obstacle"))
    assert "budget" in obstacles["poor"] and "deleted" in obstacles["gone"] and len(model.exchanges) == requests
    ok(await site.admin.post(f"/api/sessions/{taken}/handback"))
    ok(await again(site, taken))
    await until_failures(site, "open", "open", *["blocked"] * 2)


@pytest.mark.both_stores
async def test_an_outage_is_one_alert_and_its_sessions_are_answered_a_few_at_a_time(site, model, settings, store_kind):
    agent, other, many = await site.agent(), await site.agent("bank"), AT_ONCE * 3
    model.script = wrong_key
    async with Webhook() as hook:
        await hook.target(site, agents=["shop"])
        await asyncio.gather(other.post("money"), *(agent.post(f"m{n}", f"s{n}") for n in range(many)))
        assert len(await hook.all_so_far(site)) == 1
    model.hold()
    both = await asyncio.gather(*(all_again(site, agent="shop", since="2020-01-01T00:00:00+01:00") for _ in range(2)))
    assert sum(each["queued"] for each in both) == many
    for _ in range(AT_ONCE):
        await model.next()
    states = [state for (state,) in await failures(site, "state")]
    assert (states.count("running"), states.count("queued")) == (AT_ONCE, many - AT_ONCE)

    model.script = calling
    await site.restart()
    if store_kind == "postgres":
        async with Site(model, **settings).running() as replica:
            await until_failures(replica, "open")
    await until_failures(site, "open")
    for n in range(many):
        assert [each["text"] for each in await agent.history(f"s{n}")] == [f"m{n}", f"You said: m{n}"]


@pytest.mark.parametrize("owes_more", [None, "ada@example.com", call("hand_off", note="Smoke")])
async def test_the_late_answer_resolves_the_follow_up_unless_the_team_owes_more(site, model, owes_more):
    agent, model.script = await site.agent(handoff={"hours": {}}), wrong_key
    await agent.post("one")
    if owes_more:
        await agent.post(owes_more)
    model.script = calling
    ok(await again(site))
    await until_failures(site)
    assert len((await desk(site))["follow_ups"]) == bool(owes_more)


async def test_a_late_reply_that_is_rated_bad_stands_with_its_question(site, model):
    await site.publish(greeting=False)
    visitor, model.script = Visitor(site, await widget(site)), wrong_key
    ok(await visitor.post("Do you sell tandems?"))
    await until_failures(site, "open")
    model.script = calling
    reply = ok(await again(site))
    await until_failures(site)
    ok(await visitor.http.put(f"/ratings/{reply['reply_id']}", json={"rating": "down"}))
    [entry] = ok(await site.admin.get("/api/unanswered"))["unanswered"]
    assert (entry["question"], entry["reply"]) == ("Do you sell tandems?", "You said: Do you sell tandems?")


async def test_the_command_line_lists_failures_and_has_them_answered(site, model, tmp_path):
    agent, cli, model.script = await site.agent(), CommandLine(tmp_path, site), wrong_key
    for session in "ab":
        await agent.post("hi", session)
    model.script, last = calling, await latest_session(site)
    listed = await cli.ok("failures")
    assert last in listed and "401" in listed
    assert "--since must be like" in await cli.refused("answer-again", "--since", "yesterday")
    await cli.ok("answer-again", last)
    await until_failures(site, "open")
    assert (await cli.ok("answer-again", "--since", "2h")).startswith("Queued: 1. Skipped: 0.")
    await until_failures(site)
    record = ok(await site.admin.get("/api/audit"))["records"][0]
    assert (record["action"], record["details"]["queued"]) == ("answer_all_again", 1) and record["details"]["since"]


async def test_a_second_attempt_that_is_slow_and_fails_says_nothing_to_the_contact(site, model, monkeypatch):
    agent, model.script = await site.agent(), wrong_key
    await agent.post("one")
    monkeypatch.setattr("engine.models.retries.LONG_WAIT", 0)
    model.hold()
    session = ok(await again(site))["id"]
    await (await model.next()).fail(503, headers={"Retry-After": "0"})
    await wrong_key(await model.next())
    await until_failures(site, "open")
    assert [each["text"] for each in await site.messages(session)] == ["one", SORRY]
