"""A model's bad minute costs no answer."""

import asyncio
import base64
import json
import time
from itertools import pairwise

import pytest
from aiohttp import web
from sqlalchemy import select

from engine.agents.snapshots import Body
from engine.messages.notices import CATALOGUE
from engine.models import backoff, retries
from engine.models.answers import ModelError
from engine.models.profiles import Profile
from engine.sessions import leases
from engine.store.tables.sessions import IS_RUNNING, turns
from engine.turns import recovery
from tests.engine.chats.chats import Chat
from tests.engine.replay.replays import unmet, write_case
from tests.site import ok, refused, until
from tests.standins.base import StandIn
from tests.standins.model import echo
from tests.timing import LIMIT_SECONDS

DELAYED = CATALOGUE["delayed"]
RUNNING_CRASHES = select(turns.c.crashes).where(IS_RUNNING)


@pytest.fixture
async def site(site):
    await site.profile(retry_seconds=Profile.model_fields["retry_seconds"].default)
    return site


@pytest.fixture
def every_wait_is_long(monkeypatch):
    monkeypatch.setattr(retries, "LONG_WAIT", 0)


def overloaded(exchange):
    return exchange.fail(503, "Overloaded.")


def slow_down(exchange):
    return exchange.fail(429, "Slow down.", {"Retry-After": "100"})


async def waiting(site, count=1):
    async def are_waiting():
        return sum(turn.patience.waiting for turn, _ in site.app.engine.runner.held.values()) == count

    await until(are_waiting)


async def test_the_default_is_two_minutes_also_for_a_version_that_was_published_without_it(site, model):
    old = {"base_url": model.base_url, "model": "m"}
    assert ok(await site.admin.put("/api/profiles/plain", json=old))["retry_seconds"] == 120
    stored = json.dumps({"draft": {}, "profiles": {"main": old}, "uses": [], "frozen": {}})
    assert Body.model_validate_json(stored).profiles["main"].retry_seconds == 120


async def test_all_turns_share_one_back_off_and_start_again_gently(site, model):
    agent, answered_at = await site.agent(), []
    model.script = overloaded
    receipts = [await agent.send("0", "s0")]
    await model.until(lambda: model.exchanges)
    receipts += [await agent.send(str(number), f"s{number}") for number in range(1, 12)]
    await model.until(lambda: len(model.exchanges) >= 3)
    await waiting(site, 12)
    assert len(model.exchanges) < 12

    model.script = lambda exchange: answered_at.append(time.monotonic()) or echo(exchange)
    finals = [await agent.final(receipt, f"s{number}") for number, receipt in enumerate(receipts)]
    assert {final["status"] for final in finals} == {"answered"}
    assert answered_at[-1] - answered_at[0] > 0.7


async def test_all_of_a_hundred_customers_get_past_a_rate_limit(site, model):
    """The provider allows 40 a second, so that the test is short."""
    taken = []

    async def limited(exchange):
        if sum(time.monotonic() - at < 0.25 for at in taken) >= 10:
            return await exchange.fail(429, "Rate limit reached.")
        taken.append(time.monotonic())
        return await echo(exchange)

    agent, model.script = await site.agent(), limited
    replies = await asyncio.gather(*(agent.ask(str(number), f"s{number}") for number in range(100)))
    assert replies == [f"You said: {number}" for number in range(100)]
    assert len(model.exchanges) < 250


async def test_geminis_retry_delay_is_obeyed(site, model):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.8s"}]
    asked_at = []

    async def gemini(exchange):
        asked_at.append(time.monotonic())
        if len(asked_at) > 1:
            return await echo(exchange)
        error = {"code": 429, "message": "Quota exceeded.", "status": "RESOURCE_EXHAUSTED", "details": details}
        exchange.response = web.json_response([{"error": error}], status=429)
        return exchange.over.set()

    agent, model.script = await site.agent(), gemini
    assert await agent.ask("hi") == "You said: hi"
    assert [later - earlier > 0.79 for earlier, later in pairwise(asked_at)] == [True]


async def test_the_fallback_answers_at_once_and_later_turns_pass_over_the_first(site, model):
    await site.profile("spare", model="spare")
    agent = await site.agent(fallback_profile="spare")
    model.script = lambda exchange: echo(exchange) if exchange.body["model"] == "spare" else slow_down(exchange)
    assert [await agent.ask(text) for text in "ab"] == ["You said: a", "You said: b"]
    assert [exchange.body["model"] for exchange in model.exchanges] == ["stand-in", "spare", "spare"]


async def test_when_both_profiles_fail_the_one_that_recovers_answers_and_the_first_is_used_again(site, model):
    await site.profile("spare", model="spare", retry_seconds=120)
    agent, working = await site.agent(fallback_profile="spare"), set()

    def script(exchange):
        name = exchange.body["model"]
        return exchange.reply(name) if name in working else overloaded(exchange)

    async def first_answers():
        return await agent.ask("again") == "stand-in"

    model.script = script
    reply = asyncio.create_task(agent.ask("hi"))
    await model.until(lambda: len(model.exchanges) >= 3)
    working.add("spare")
    assert await reply == "spare"
    assert [exchange.body["model"] for exchange in model.exchanges[:4]] == ["stand-in", "spare"] * 2
    working.add("stand-in")
    await until(first_answers)


async def test_a_request_that_always_fails_keeps_nobody_else_from_an_answer(site, model):
    agent = await site.agent()
    model.script = lambda exchange: exchange.fail(500) if exchange.new_input == ["poison"] else echo(exchange)
    await agent.send("poison", "stranger")
    await waiting(site)
    assert await agent.ask("hi") == "You said: hi"


async def test_a_request_that_is_too_long_for_the_fallback_is_shortened_without_waiting(site, model):
    async def script(exchange):
        if exchange.body["model"] != "spare":
            return await slow_down(exchange)
        if len(model.exchanges) < 4:
            return await exchange.fail(400, code="context_length_exceeded")
        return await echo(exchange)

    await site.profile("spare", model="spare")
    agent = await site.agent(fallback_profile="spare")
    await agent.ask("word " * 2000)
    model.script = script
    assert await agent.ask("hi") == "You said: hi"


async def test_empty_answers_are_not_paid_for_over_two_minutes(site, model):
    agent, model.script = await site.agent(), lambda exchange: exchange.end()
    refused(await agent.post("hi"), 502, "model_failed")
    assert len(model.exchanges) == 3


@pytest.mark.both_stores
async def test_a_long_wait_is_announced_once_and_spoils_nothing(site, model, every_wait_is_long):
    agent, model.script = await site.agent(), overloaded
    stream = await agent.stream("hallo", language="de")
    notice = (await stream.next("message")).data
    assert (notice["role"], notice["text"]) == ("notice", DELAYED["de"])
    await site.restart()
    agent.http = site.client(agent.key)
    await waiting(site)
    model.script = echo
    assert await agent.ask("noch da?") == "You said: noch da?"

    stored = await site.messages((await site.sessions())[0]["id"])
    assert [message["text"] for message in stored if message["role"] == "notice"] == [DELAYED["de"]]
    assert model.exchanges[-1].texts("assistant") == ["You said: hallo"]
    assert DELAYED["de"] not in str(model.exchanges[-1].messages) + str(await agent.history())


async def test_callers_who_wait_get_the_reply_alone(site, model, every_wait_is_long):
    agent, model.script = await site.agent(), overloaded
    question = {"messages": [{"role": "user", "content": "hi"}], "stream": True}
    blocking = asyncio.create_task(agent.ask("hi"))
    openai = asyncio.create_task(agent.http.post("/v1/chat/completions", json=question))
    stream = await agent.stream("hi", "other")
    await stream.next("message")
    await waiting(site, 3)
    model.script = echo
    assert await blocking == (await stream.rest()).data["text"] == stream.text == "You said: hi"
    assert "You said: hi" in (await openai).text and DELAYED["en"] not in (await openai).text


async def test_a_contact_on_a_platform_is_told_and_then_answered(line, model, every_wait_is_long):
    model.script = overloaded
    await line.say(1, "hi")
    assert await line.read(1) == [DELAYED["en"]]
    model.script = echo
    assert await line.read(1, 2) == [DELAYED["en"], "You said: hi"]


async def test_a_contact_is_told_while_the_model_is_silent_too(site, model, monkeypatch):
    monkeypatch.setattr(retries, "LONG_SILENCE", 0.01)
    agent = await site.agent()
    model.hold()
    stream = await agent.stream("hi")
    assert (await stream.next("message")).data["text"] == DELAYED["en"]
    await (await model.next()).reply("Here.")
    assert (await stream.rest()).data["text"] == "Here."


@pytest.mark.parametrize("by", ["stopped", "with_staff", "failed"], ids=["stop", "takeover", "time limit"])
async def test_a_wait_ends_at_once(site, model, time_runs_out, by):
    agent, model.script = await site.agent(limits={"seconds": LIMIT_SECONDS}), slow_down
    receipt = await agent.send("hi")
    await waiting(site)
    if by == "stopped":
        await agent.stop()
    elif by == "with_staff":
        ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover"))
    else:
        await time_runs_out()
    assert (await agent.final(receipt))["status"] == by
    await waiting(site, 0)


async def test_a_shutdown_does_not_wait_for_the_model_and_the_next_start_answers(site, model):
    site.settings["drain_seconds"] = 100
    await site.restart()
    site.admin = site.client(site.settings["admin_token"])
    agent, model.script = await site.agent(), slow_down
    receipt = await agent.send("hi")
    await waiting(site)
    model.script = echo
    await asyncio.wait_for(site.restart(), 50)
    agent.http = site.client(agent.key)
    assert (await agent.final(receipt))["status"] == "answered"


async def test_crashes_during_an_outage_do_not_use_a_reply_up(site, model):
    agent, model.script = await site.agent(), overloaded
    receipt, engine = await agent.send("hi"), site.app.engine
    for _ in range(leases.MOST_CRASHES):
        await waiting(site)
        [(held, (_, task))] = engine.runner.held.items()
        await until(lambda: engine.store.read(lambda conn: not conn.scalar(RUNNING_CRASHES)))
        await engine.transact(lambda conn, held=held: leases.expire(conn, [held]) or recovery.reclaim(conn, held))
        await task
    model.script = echo
    assert (await agent.final(receipt))["status"] == "answered"


@pytest.mark.parametrize("script", [overloaded, slow_down])
async def test_the_debug_chat_gets_the_cause_soon_and_a_mended_model_at_once(site, model, monkeypatch, script):
    monkeypatch.setattr(retries, "HURRIED_SECONDS", 0.3)
    await site.save()
    model.script = script
    assert "HTTP" in refused(await site.admin.post("/api/agents/shop/debug", json={"text": "hi"}), 502, "model_failed")
    model.script = echo
    assert ok(await site.admin.post("/api/agents/shop/debug", json={"text": "hi"}))["reply"]["text"] == "You said: hi"


async def test_a_members_chat_waits_and_names_the_cause(site, model, every_wait_is_long):
    chat = Chat(site.admin, ok(await site.admin.post("/api/chats", json={"profile": "main"}))["id"])

    async def notices():
        return [m["text"] for m in ok(await chat.get("/messages"))["messages"] if m["role"] == "notice"]

    model.script = overloaded
    await chat.send("hi")
    [notice] = await until(notices)
    assert notice.startswith(DELAYED["en"]) and "Overloaded." in notice
    model.script = echo
    await chat.reaches("idle")
    assert ("hi", "answered") in await chat.said()


async def test_a_voice_message_outlasts_an_outage_of_its_transcriber(site, every_wait_is_long):
    async def transcribe(request):
        return web.json_response({"text": "Hello"}, status=status)

    ears, status = StandIn(), 503
    ears.app.router.add_post("/audio/transcriptions", transcribe)
    async with ears:
        await site.profile("ears", base_url=ears.url, retry_seconds=120)
        note = {"name": "voice.ogg", "data": base64.b64encode(b"OggS".ljust(400)).decode()}
        stream = await (await site.agent(transcription_profile="ears")).stream("", attachments=[note])
        assert (await stream.next("message")).data["text"] == DELAYED["en"]
        status = 200
        assert (await stream.rest()).data["text"].endswith("Hello")


async def test_the_turns_of_a_replay_share_one_wait(site, model):
    await site.profile(retry_seconds=1)
    await site.save()
    for number in range(12):
        await write_case(site, f"case{number}", expect={"contains": "hi"})
    model.script = overloaded
    assert len(await unmet(site)) == 12
    assert len(model.exchanges) < 24
    model.script = echo
    assert not any((await unmet(site)).values())


def test_a_profile_that_was_slow_to_fail_is_avoided_for_longer_each_time_until_it_answers(monkeypatch):
    now, profile = 1000, Profile(base_url="https://model.example/v1", model="m")
    monkeypatch.setattr(backoff, "monotonic", lambda: now)
    shared, avoided = backoff.Backoff(), []
    for _ in range(3):
        assert shared.admit()
        now += 120
        shared.failed(ModelError("passing", "Silent."), now - 120, profile)
        avoided.append(shared.avoided_until - now)
        now = shared.avoided_until
    assert avoided == [240, 480, 600]
    assert shared.admit() and shared.avoided_until == now + 120  # While one request finds out.
    shared.answered(now)
    assert shared.admit() and shared.admit() and not shared.avoided_until


def test_a_lone_failure_among_answers_slows_nobody():
    shared, began = backoff.Backoff(), time.monotonic() - 1
    shared.answered(began)
    shared.failed(ModelError("passing", "HTTP 500"), began, Profile(base_url="https://model.example/v1", model="m"))
    assert shared.admit() and shared.admit()


async def test_an_outage_behind_http_200_uses_up_no_budget(site, model):
    await site.publish(persona="Be kind. " * 1000)
    agent = await site.key(daily_tokens=1000)
    model.hold()
    receipt = await agent.send("one")
    await (await model.next()).event(error={"message": "Overloaded.", "type": "server_error"})
    broken = await model.next()
    model.script = echo
    await broken.delta(role="assistant")
    await broken.drop()
    assert (await agent.final(receipt))["status"] == "answered"
    assert await agent.ask("two") == "You said: two"


async def test_a_turn_whose_time_runs_out_in_an_outage_shows_on_the_desk(site, model, time_runs_out):
    agent, model.script = await site.agent(limits={"seconds": LIMIT_SECONDS}), slow_down
    receipt = await agent.send("one")
    await waiting(site)
    await time_runs_out()
    assert (await agent.final(receipt))["status"] == "failed"
    [failure] = ok(await site.admin.get("/api/failures"))["failures"]
    assert "Slow down" in failure["cause"]
