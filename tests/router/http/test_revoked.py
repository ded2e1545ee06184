"""A credential that has ended gets nothing more, also through a stream or a wait that began before."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from engine.agents import keys
from tests.accounts import member, with_token
from tests.router.mcp_server.test_oauth import granted
from tests.site import Agent, Site, ok, refused
from tests.visitors import SECRET, Visitor, identity, share, widget

ASKED = {"messages": [{"role": "user", "content": "hi"}]}


async def revoke_keys(site):
    for key in ok(await site.admin.get("/api/agents/shop/keys"))["keys"]:
        ok(await site.admin.delete(f"/api/agents/shop/keys/{key['id']}"))


async def test_a_revoked_key_gets_nothing_more_by_any_stream_or_wait(site, model):
    agent = await site.agent()
    model.hold()
    streams = [await agent.stream("hi"), await agent.events()]
    chunks = await agent.http.events("POST", "/v1/chat/completions", json={**ASKED, "stream": True})
    calls = [agent.post("hi", "other"), agent.http.post("/v1/chat/completions", json=ASKED)]
    waits = list(map(asyncio.create_task, calls))
    steps = [await model.next() for _ in range(4)]
    await revoke_keys(site)
    for step in steps:
        await step.reply("For the key's holder.")
    for stream in streams:
        assert (await stream.rest()).data["error"]["code"] == "unauthorized"
        assert "holder" not in str(stream.seen)
    rest = await chunks.response.aread()
    assert b"unauthorized" in rest and b"holder" not in rest
    for wait in waits:
        refused(await wait, 401, "unauthorized")


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_the_same_holds_on_another_replica(site, model, settings, store_kind):
    agent = await site.agent()
    await agent.ask("one")
    async with Site(model, **settings).running() as other:
        events = await Agent("shop", agent.key, other.client(agent.key)).events()
        await revoke_keys(site)
        await (await site.key()).ask("two")
        assert (await events.rest()).data["error"]["code"] == "unauthorized"
        assert "two" not in str(events.seen)


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_live_text_ends_with_a_key_that_another_replica_revokes(site, model, settings, store_kind, monkeypatch):
    monkeypatch.setattr("router.http.access_recheck.LIVE_TEXT_SECONDS", 3600)
    agent = await site.agent()
    async with Site(model, **settings).running() as other:
        model.hold()
        events, step = await agent.stream("hi"), await model.next()
        await step.say("One, ")
        await events.next("delta")
        await revoke_keys(other)
        await step.say("for the key's holder. ")
        assert (await events.next()).data["error"]["code"] == "unauthorized"
        await step.reply("Done.")


@pytest.mark.both_stores
async def test_live_text_asks_again_only_after_a_change(site, model, monkeypatch):
    monkeypatch.setattr("router.http.access_recheck.LIVE_TEXT_SECONDS", 3600)
    agent, store, asked = await site.agent(), site.app.engine.store, []
    model.hold()
    events, step, lookup = await agent.stream("hi"), await model.next(), store.lookup

    async def say(word):
        await step.say(f"{word} ")
        while word not in events.text:
            await events.next()

    await say("first")
    monkeypatch.setattr(store, "lookup", lambda work, *args: (asked.append(work), lookup(work, *args))[1])
    for number in range(5):
        await say(f"word{number}")
    assert asked.count(keys.by_digest) <= 1  # The first lookup on PostgreSQL may have learnt of the new key.
    await revoke_keys(site)
    await step.say("For the key's holder. ")
    assert (await events.rest()).data["error"]["code"] == "unauthorized"
    assert "holder" not in str(events.seen)
    await step.reply("Done.")


async def test_an_idle_stream_ends_with_its_key_or_agent(site, monkeypatch):
    monkeypatch.setattr("router.http.access_recheck.RECHECK_SECONDS", 0.01)
    agent = await site.agent()
    await agent.ask("one")
    events = await agent.events()
    ok(await site.admin.delete("/api/agents/shop"))
    assert (await events.rest()).data["error"]["code"] == "unauthorized"


async def test_a_revoked_token_or_grant_gets_no_reply_that_it_was_waiting_for(site, model):
    await site.publish()
    staff = await member(site, "staff")
    script = await with_token(site, staff, "desk")
    app = site.client((await (await granted(site, staff, "desk")).get_tokens()).access_token)
    tool = {"name": "ask_agent", "arguments": {"agent": "shop", "text": "hi"}}
    rpc = {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}}
    model.hold()
    direct = asyncio.create_task(script.post("/api/agents/shop/ask", json={"text": "hi"}))
    over_mcp = [
        asyncio.create_task(each.post("/mcp", **rpc, headers={"Accept": "application/json"})) for each in (script, app)
    ]
    steps = [await model.next() for _ in range(3)]
    events = await script.events("GET", f"/api/sessions/{(await site.sessions())[0]['id']}/events")
    for token in ok(await staff.get("/api/me/tokens"))["tokens"]:
        ok(await staff.delete(f"/api/me/tokens/{token['id']}"))
    for step in steps:
        await step.reply("For the token's holder.")
    refused(await direct, 401, "unauthorized")
    for answer in await asyncio.gather(*over_mcp):
        assert "revoked" in ok(answer)["error"]["message"] or "not valid" in answer.text
        assert "holder" not in answer.text
    assert await events.next("delta", "reply") is None


@pytest.mark.parametrize("ending", ["deleted channel", "new link", "expired identity", "expired link"])
async def test_a_visitor_who_is_no_longer_let_in_gets_no_more_of_a_running_reply(site, model, monkeypatch, ending):
    await site.publish()
    if ending == "new link":
        visitor = Visitor(site, await share(site))
    elif ending == "expired link":
        visitor = Visitor(site, await share(site, expires_at="2999-01-01T00:00:00Z"))
    else:
        visitor = Visitor(site, await widget(site, identity_secret=SECRET), identity())
    model.hold()
    events, step = await visitor.send("hi"), await model.next()
    await step.say("One, ")
    while not events.text:
        await events.next()
    if ending == "deleted channel":
        ok(await site.admin.delete("/api/channels/site"))
    elif ending == "new link":
        await share(site, link_secret=None)
    else:
        monkeypatch.setattr("router.http.access_recheck.LIVE_TEXT_SECONDS", 0)  # So much time has passed too.
        much_later = SimpleNamespace(time=lambda: time.time() + 10**11)
        monkeypatch.setattr("router.visitors.visit.time", much_later)
        monkeypatch.setattr("channels.web.share.time", much_later)
        monkeypatch.setattr("channels.web.widget.CLOCK_SKEW_SECONDS", -3600)
    await step.reply("two.")
    await events.rest()
    assert "two" not in str(events.seen)
