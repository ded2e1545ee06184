"""Saving changes nothing for customers. Publishing does."""

import asyncio
import base64

import pytest

from engine.tools.toolbox import REPEAT_REFUSED
from tests.site import ok, refused
from tests.visitors import Visitor, share

both_stores = pytest.mark.both_stores

SHOP = "/api/agents/shop"


async def debug(site, text, headers=None, **fields):
    return await site.admin.post(f"{SHOP}/debug", json={"text": text, **fields}, headers=headers)


async def publish(site, **options):
    return await site.admin.post(f"{SHOP}/publish", **options)


async def changes(site):
    return {change["path"]: (change["live"], change["draft"]) for change in ok(await site.admin.get(SHOP))["changes"]}


@both_stores
async def test_only_a_published_version_runs_outside(site, model):
    await site.save(persona="One.")
    agent = await site.key()
    for mode in ("blocking", "streaming", "async"):
        refused(await agent.post("hi", response_mode=mode), 409, "agent_not_published")
    assert (await site.sessions(), model.exchanges) == ([], [])

    assert ok(await publish(site)) == {"version": 1}
    await site.save(persona="Two.")
    versions = [ok(await agent.post("hi"))["reply"]["version"], ok(await debug(site, "hi"))["reply"]["version"]]
    ok(await publish(site))
    versions.append(ok(await agent.post("hi"))["reply"]["version"])
    assert versions == [1, None, 2]
    assert [exchange.system[:4] for exchange in model.exchanges] == ["One.", "Two.", "Two."]


async def test_a_profile_is_frozen_but_for_its_key(site, model):
    await site.profile(model="old", parameters={"temperature": 0.1}, api_key="first-key")
    agent = await site.agent()
    await site.profile(model="new", parameters={"temperature": 0.9}, api_key="second-key", context_window=8192)
    assert await changes(site) == {
        "profiles.main.model": ("old", "new"),
        "profiles.main.parameters.temperature": (0.1, 0.9),
        "profiles.main.context_window": (32768, 8192),
    }
    await agent.ask("x" * 30_000)
    ok(await publish(site))
    await agent.ask("hi", "another")
    refused(await agent.post("x" * 30_000, "a third"), 413, "context_too_small")
    seen = [(e.body["model"], e.body["temperature"], e.headers["Authorization"]) for e in model.exchanges]
    assert seen == [("old", 0.1, "Bearer second-key"), ("new", 0.9, "Bearer second-key")]


async def test_limits_mode_notices_and_fallback_wait_for_a_publish(site, model):
    async def behaviour(session):
        model.hold()
        stream = await agent.stream("one", session)
        exchange = await model.next()
        too_long = (await agent.post("x" * 50, session, response_mode="async")).status_code == 413
        second = await agent.send("two", session)
        model.script = lambda later: later.fail(401)
        await exchange.fail(401)
        notice = (await stream.rest()).data["error"]["message"]
        await agent.final(second, session)
        return too_long, second["status"], notice == "Oh dear.", "spare" in {e.body["model"] for e in model.exchanges}

    agent = await site.agent()
    await site.profile("spare", model="spare")
    await site.save(
        message_mode="APPEND",
        limits={"message_characters": 10},
        notices={"failed": {"en": "Oh dear."}},
        fallback_profile="spare",
    )
    assert await behaviour("before") == (False, "queued", False, False)
    ok(await publish(site))
    assert await behaviour("after") == (True, "appended", True, True)


async def test_tools_and_inputs_wait_for_a_publish(site, model, cashier):
    async def offered(session):
        note = {"name": "note.txt", "data": base64.b64encode(b"The code is 4711.").decode()}
        await agent.ask("hi", session, attachments=[note])
        return {"pay", "look"} & model.exchanges[-1].tools.keys(), "4711" in str(model.exchanges[-1].texts())

    await site.profile(inputs=["file"])
    agent = await cashier()
    await site.save(tools={"till": ["look"]}, inputs=[])
    assert await offered("before") == ({"pay", "look"}, True)
    ok(await publish(site))
    assert await offered("after") == ({"look"}, False)


async def test_loop_limits_wait_for_a_publish(site, model):
    async def steps(session):
        model.exchanges.clear()
        await agent.ask("hi", session)
        return len(model.exchanges)

    model.script = lambda exchange: exchange.reply_with_call("unknown_tool")
    agent = await site.agent(limits={"steps": 2})
    await site.save(limits={"steps": 3})
    assert await steps("before") == 2
    ok(await publish(site))
    assert await steps("after") == 3


async def test_marking_a_tool_as_safe_waits_for_a_publish(site, model, cashier, till):
    async def is_retried(session):
        await agent.ask("hi", session)
        return model.exchanges[-1].texts("tool")[1] != REPEAT_REFUSED

    limits = {"tool_seconds": 0.1, "steps": 3}
    model.script = lambda exchange: exchange.reply_with_call("look", {"order": 1})
    agent = await cashier(limits=limits)
    till.hold()
    await site.save(limits=limits, tools={"till": ["look"]}, safe_tools={"till": ["look"]})
    assert not await is_retried("before")
    ok(await publish(site))
    assert await is_retried("after")
    till.release()


@both_stores
async def test_a_channel_and_its_budget_need_no_publish(site, model):
    await site.publish(persona="Shop.")
    await site.publish("bank", persona="Bank.")
    channel = await share(site, daily_tokens=10)
    await Visitor(site, channel).ask("one")
    refused(await Visitor(site, channel).post("two"), 429, "budget_spent")
    await Visitor(site, await share(site, daily_tokens=1000)).ask("three")
    ok(await site.admin.delete("/api/channels/link"))
    assert (await Visitor(site, channel).post("four")).status_code == 404
    await Visitor(site, await share(site, agent="bank")).ask("five")
    seen = [(exchange.system[:5], *exchange.texts()) for exchange in model.exchanges]
    assert seen == [("Shop.", "one"), ("Shop.", "three"), ("Bank.", "five")]


@both_stores
async def test_a_turn_keeps_its_snapshot_and_the_next_takes_the_new_one(site, model):
    agent = await site.agent(persona="One.")
    model.hold()
    first, exchange = await agent.stream("one"), await model.next()
    await site.publish(persona="Two.", message_mode="APPEND")
    second = await agent.stream("two")
    assert (await second.next("receipt")).data["status"] == "queued"
    await exchange.reply_with_call("unknown_tool")
    for text in ("First.", "Second."):
        await (await model.next()).reply(text)
    assert [exchange.system[:4] for exchange in model.exchanges] == ["One.", "One.", "Two."]
    assert [(await stream.rest()).data["version"] for stream in (first, second)] == [1, 2]


@both_stores
async def test_rollback_adds_a_version_and_leaves_the_draft(site, model):
    agent = await site.agent(persona="One.")
    await site.profile(model="newer")
    await site.save(persona="Two.")
    ok(await publish(site, json={"note": "Friendlier"}))
    assert await changes(site) == {}
    assert ok(await site.admin.post(f"{SHOP}/rollback", json={"version": 1})) == {"version": 3}
    refused(await site.admin.post(f"{SHOP}/rollback", json={"version": 4}), 404, "not_found")
    await site.restart()

    assert ok(await agent.post("hi"))["reply"]["version"] == 3
    assert (model.exchanges[0].system[:4], model.exchanges[0].body["model"]) == ("One.", "stand-in")
    assert await changes(site) == {"persona": ("One.", "Two."), "profiles.main.model": ("stand-in", "newer")}
    versions = ok(await site.admin.get(f"{SHOP}/versions"))["versions"]
    assert [(v["version"], v["note"], v["live"]) for v in versions] == [
        (3, "Rollback to version 1", True),
        (2, "Friendlier", False),
        (1, "", False),
    ]
    assert ok(await site.admin.get(f"{SHOP}/versions/2"))["draft"]["persona"] == "Two."


async def test_a_parameter_that_is_taken_out_shows_as_a_change(site):
    await site.publish()
    await site.profile(parameters={"stream_options": None})
    assert list(await changes(site)) == ["profiles.main.parameters.stream_options"]


async def test_publishing_names_every_problem_and_leaves_the_live_version(site):
    agent = await site.agent()
    saved = await site.save(persona="x" * 100_000, fallback_profile="gone", tools={"nowhere": ["look"]})
    response = await publish(site)
    refused(response, 422, "invalid_draft")
    assert response.json()["error"]["problems"] == saved["problems"]
    assert [problem.partition(":")[0] for problem in saved["problems"]] == ["fallback_profile", "persona", "tools"]
    refused(await debug(site, "hi"), 422, "invalid_draft")
    assert ok(await agent.post("hi"))["reply"]["version"] == 1


@both_stores
async def test_what_is_live_can_be_neither_deleted_nor_moved(site, model):
    await site.profile("spare")
    ok(await site.admin.put("/api/mcp-servers/crm", json={"url": f"{model.url}/mcp"}))
    await site.save(fallback_profile="spare", tools={"crm": []})
    ok(await publish(site))
    elsewhere = {"base_url": f"{model.url}/v2", "model": "m"}
    moves = {"profiles/main": elsewhere, "profiles/spare": elsewhere, "mcp-servers/crm": {"url": f"{model.url}/v2"}}
    await site.save()  # The draft has no say.
    for path, moved in moves.items():
        assert "shop" in refused(await site.admin.delete(f"/api/{path}"), 409, "in_use")
        refused(await site.admin.put(f"/api/{path}", json=moved), 409, "in_use")

    ok(await publish(site))
    ok(await site.admin.delete("/api/mcp-servers/crm"))
    ok(await site.admin.put("/api/profiles/spare", json=elsewhere))
    message = refused(await site.admin.post(f"{SHOP}/rollback", json={"version": 1}), 422, "invalid_draft")
    assert "'crm'" in message and "'spare'" in message


@both_stores
async def test_of_two_editors_with_one_revision_only_one_saves(site):
    def save(persona, revision):
        draft = {"profile": "rehearsal", "persona": persona}
        return site.admin.put(f"{SHOP}/draft", json=draft, headers={"If-Match": revision})

    assert ok(await save("First.", "0"))["revision"] == 1
    assert ok(await save("First.", '"1"'))["revision"] == 1
    saves = await asyncio.gather(save("Mine.", "1"), save("Yours.", "1"))
    assert sorted(response.status_code for response in saves) == [200, 409]
    refused(await publish(site, headers={"If-Match": "1"}), 409, "draft_changed")
    refused(await publish(site, headers={"If-Match": "soon"}), 422, "invalid_request")
    published = await asyncio.gather(*(publish(site, headers={"If-Match": "2"}) for _ in range(4)))
    assert sorted(ok(response)["version"] for response in published) == [1, 2, 3, 4]


@both_stores
async def test_the_debug_chat_is_metered_forgetful_and_apart(site, model):
    agent = await site.agent()
    await agent.ask("real", user="ann")
    ok(await debug(site, "one", session="s", user="ann"))
    ok(await debug(site, "two", session="s"))
    last = await debug(site, "three", session="s", history=True)
    assert [exchange.texts() for exchange in model.exchanges[1:]] == [["one"], ["two"], ["one", "two", "three"]]
    assert [turn["usage"]["total_tokens"] for turn in await site.turns(last.headers["X-Session-Id"])] == [18] * 3
    assert [message["text"] for message in await agent.history()] == ["real", "You said: real"]


async def test_the_debug_chat_joins_a_repeat_and_names_the_cause_of_a_failure(site, model):
    await site.save()
    first, again = [ok(await debug(site, "hi", {"Idempotency-Key": "k"})) for _ in range(2)]
    assert first == again and len(model.exchanges) == 1
    model.script = lambda exchange: exchange.fail(404, "No such model.")
    assert "No such model." in refused(await debug(site, "hi"), 502, "model_failed")


@both_stores
async def test_a_deleted_agent_leaves_nothing_to_its_namesake(site, model):
    agent = await site.agent()
    await agent.ask("private")
    ok(await site.admin.delete(SHOP))
    assert await site.publish() == 1
    refused(await agent.post("hi"), 401, "unauthorized")
    await (await site.key()).ask("new")
    assert model.exchanges[-1].texts() == ["new"]


@both_stores
async def test_an_agent_cannot_be_deleted_in_mid_reply(site, model):
    agent = await site.agent()
    model.hold()
    stream, exchange = await agent.stream("hi"), await model.next()
    refused(await site.admin.delete(SHOP), 409, "in_use")
    await exchange.reply("Bye.")
    await stream.rest()
    ok(await site.admin.delete(SHOP))


async def test_changing_the_profile_lists_the_new_ones_fields_but_not_the_old_ones(site):
    await site.publish(profile="rehearsal")
    await site.save(profile="main")
    found = await changes(site)
    assert found["profile"] == ("rehearsal", "main")
    assert found["profiles.main.model"] == (None, "stand-in")
    assert not [path for path in found if path.startswith("profiles.rehearsal")]
