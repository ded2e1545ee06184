"""Permission, approval and audit of a chat's tool calls."""

import asyncio
import json

import pytest

from router.hosted_chat import calls
from tests.accounts import member, with_token
from tests.site import ok, refused
from tests.tool_chats import ToolChat


async def test_only_a_tool_that_is_known_to_only_read_runs_unasked(chat, shop):
    assert await chat.call("look", order=1) == "look: done"
    assert (await chat.call("fetch"))["tool"] == "fetch"
    question = await chat.call("pay", order=2)
    assert (question["server"], question["tool"], question["arguments"]) == ("shop", "pay", {"order": 2})
    assert "declined" in await chat.decide("decline")
    assert shop.names == ["look"]

    await chat.call("pay", order=3)
    assert await chat.decide("once") == "pay: done"
    assert (await chat.call("pay", order=4))["tool"] == "pay"
    await chat.decide("always")
    assert await chat.call("pay", order=5) == "pay: done"
    assert [arguments["order"] for _, arguments in shop.runs] == [1, 3, 4, 5]

    ok(await chat.http.put("/api/me/tool-choices/shop", json={"trust_marks": True, "ask_always": True}))
    assert (await chat.call("look"))["tool"] == "look"


async def test_an_outside_servers_mark_counts_only_while_the_member_trusts_that_server(site, shop):
    chat = await ToolChat.start(site)
    ok(await chat.http.put("/api/me/mcp-servers/shop", json={"url": shop.url}))
    assert "agents" in await chat.call("list_agents")
    assert (await chat.call("look"))["tool"] == "look"
    assert not shop.runs
    ok(await chat.http.put("/api/me/tool-choices/shop", json={"trust_marks": True}))
    assert await chat.call("look") == "look: done"
    ok(await chat.http.put("/api/me/mcp-servers/shop", json={"url": f"{shop.url}?other"}))
    assert (await chat.call("look"))["tool"] == "look"


@pytest.mark.both_stores
async def test_the_wait_survives_a_kill_and_two_approvals_run_the_tool_once(shop, process):
    chat = await ToolChat.start(process, server=shop)
    await chat.call("pay", order=1)
    await process.kill()
    await process.start()
    body = {"call_id": ok(await chat.http.get(chat.url))["pause"]["call_id"], "decision": "once"}
    answers = await asyncio.gather(*(chat.http.post(f"{chat.url}/approvals", json=body) for _ in range(2)))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert await chat.settled() == "pay: done"
    assert shop.runs == [("pay", {"order": 1})]


async def test_each_call_of_a_step_needs_its_own_approval(chat, shop, model):
    model.hold()
    asked = asyncio.create_task(chat.call("anything"))
    exchange = await model.next()
    for order in (1, 2):
        await exchange.call("pay", {"order": order})
    await exchange.end()
    assert (await asked)["arguments"] == {"order": 1}
    assert (await chat.decide("once"))["arguments"] == {"order": 2}
    assert shop.runs == [("pay", {"order": 1})]


async def test_neither_an_approval_nor_a_standing_permission_follows_a_name_to_another_server(chat, shop):
    ok(await chat.http.put("/api/me/tool-choices/shop", json={"allowed": ["fetch"]}))
    await chat.call("pay")
    ok(await chat.http.put("/api/me/mcp-servers/shop", json={"url": f"{shop.url}?other"}))
    body = {"call_id": ok(await chat.http.get(chat.url))["pause"]["call_id"], "decision": "once"}
    refused(await chat.http.post(f"{chat.url}/approvals", json=body), 409, "call_changed")
    assert (await chat.call("fetch"))["tool"] == "fetch"
    assert not shop.runs


async def test_our_tools_run_as_the_account_and_are_audited_without_their_arguments(site):
    await site.save()
    chat = await ToolChat.start(site, await member(site, "editor"))
    assert "shop" in await chat.call("list_agents")
    await chat.call("edit_draft", agent="shop", changes={"persona": "A private thought."})
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["persona"] != "A private thought."
    await chat.decide("once")
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["persona"] == "A private thought."

    records = [r for r in ok(await site.admin.get("/api/audit"))["records"] if r["token"] == "hosted chat"]
    assert [(r["actor"], r["action"]) for r in records] == [("Editor", a) for a in ("save_draft", *["call_tool"] * 2)]
    assert records[1]["details"] == {"server": "stellwerk", "tool": "edit_draft", "by": "model", "approved": True}
    assert "private" not in json.dumps(records)


async def test_a_token_gains_no_right_through_a_chat(site, model):
    await site.save()
    owner = await member(site, "owner")
    chat = await ToolChat.start(site, owner)
    narrow = ToolChat(await with_token(site, owner, "chat"), chat.id)
    assert "no such tool" in await narrow.call("list_sessions")
    assert not model.exchanges[-1].tools

    await chat.call("publish", agent="shop")
    body = {"call_id": ok(await owner.get(chat.url))["pause"]["call_id"], "decision": "once"}
    refused(await narrow.http.post(f"{chat.url}/approvals", json=body), 403, "forbidden")
    refused(await narrow.http.put("/api/me/tool-choices/stellwerk", json={"allowed": ["publish"]}), 403, "forbidden")
    refused(await site.admin.post(f"{chat.url}/approvals", json=body), 404, "not_found")


async def test_a_tool_that_floods_or_hangs_costs_one_call(chat, monkeypatch):
    assert "result has over" in await chat.call("flood")
    monkeypatch.setattr(calls, "SECONDS", 0.2)
    assert "outcome of this call is unknown" in await chat.call("hang")
    monkeypatch.undo()
    assert await chat.call("look") == "look: done"
