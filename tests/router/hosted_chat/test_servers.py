"""An account's own servers, the organisation's, tool search, and the attached session."""

import asyncio
import json
from urllib.parse import unquote

import pytest
from mcp.client.oauth import issuer_hash
from sqlalchemy import select, update

from engine.base.ids import new_id
from engine.store.tables.config import resources
from engine.store.tables.oauth import oauth_grants
from router.hosted_chat import calls
from router.mcp_server.grants import ACCESS_SECONDS
from tests.accounts import PASSWORD, browser, member
from tests.knowledge import searching, upload
from tests.mcp_clients import consent
from tests.site import ok, refused
from tests.standins.app_server import READS, tool
from tests.standins.tools import COMMAND
from tests.tool_chats import ToolChat


@pytest.fixture
def settings(request, settings):
    commands = {"mcp_servers": {"till": {"command": COMMAND[0], "args": COMMAND[1:]}}}
    return settings | commands if "command" in request.node.name else settings


async def test_a_server_with_a_token_is_its_accounts_alone(shop, site):
    shop.token = "a-token-for-the-shop"
    ada, bob = await member(site, "editor", "ada"), await member(site, "owner", "bob")
    assert await (await ToolChat.start(site, ada, shop)).call("look") == "look: done"
    listed = await ada.get("/api/me/mcp-servers")
    assert ok(listed)["mcp_servers"][0]["secrets"] == ["headers"] and shop.token not in listed.text
    assert "no such tool" in await (await ToolChat.start(site, bob)).call("look")
    refused(await bob.get("/api/me/mcp-servers/shop"), 404, "not_found")
    assert not ok(await bob.get("/api/mcp-servers"))["mcp_servers"]
    refused(await ada.put("/api/me/mcp-servers/stellwerk", json={"url": shop.url}), 409, "name_taken")
    refused(await ada.put("/api/me/mcp-servers/sh", json={"command": "true"}), 422, "invalid_request")


async def test_staff_reach_no_private_host_even_one_saved_as_an_editor(shop, site):
    person = await member(site, "editor")
    await ToolChat.start(site, person, shop)
    ok(await person.get("/api/me/mcp-servers/shop/tools"))
    ok(await site.admin.put("/api/accounts/editor@example.com/role", json={"role": "staff"}))
    assert "does not apply" in refused(await person.get("/api/me/mcp-servers/shop/tools"), 502, "mcp_unreachable")
    refused(await person.put("/api/me/mcp-servers/other", json={"url": shop.url}), 422, "url_not_allowed")


async def test_only_owners_and_editors_use_a_command_server(site):
    chat = await ToolChat.start(site, await member(site, "editor"))
    await chat.call("export", lines=1)
    assert await chat.decide("once") == "line 0"
    refused(await (await member(site, "staff")).get("/api/me/mcp-servers/till/tools"), 404, "not_found")


async def test_a_server_that_is_off_or_down_takes_only_its_own_tools_away(chat, shop, model):
    ok(await chat.http.put("/api/me/tool-choices/shop", json={"enabled": False}))
    assert "no such tool" in await chat.call("look")
    shop.token = "changed"
    ok(await chat.http.put("/api/me/tool-choices/shop", json={}))
    assert "agents" in await chat.call("list_agents")
    assert "sign in under My tools: shop" in model.exchanges[-1].told


@pytest.mark.both_stores
async def test_an_account_signs_in_to_a_server_across_a_restart_and_its_token_is_renewed(site):
    """The other server is our own `/mcp`."""
    await site.save()
    person, path = await member(site, "editor"), "/api/me/mcp-servers/far"
    assert not ok(await person.put(path, json={"url": f"{site.url}/mcp", "oauth": True}))["signed_in"]
    back = await consent(person, ok(await person.post(f"{path}/sign-in"))["url"], "read")
    await site.restart()
    finish = {"url": unquote((await person.get(back)).headers["location"].removeprefix("/#/tools/return/"))}
    elsewhere = browser(site)
    ok(await elsewhere.post("/api/sign-in", json={"email": "editor@example.com", "password": PASSWORD}))
    refused(await elsewhere.put(f"{path}/sign-in", json=finish), 502, "sign_in_failed")
    ok(await person.put(f"{path}/sign-in", json=finish))
    assert ok(await person.get(path))["signed_in"]

    ok(await person.put("/api/me/tool-choices/far", json={"trust_marks": True}))
    chat, store = await ToolChat.start(site, person), site.app.engine.store
    assert "shop" in await chat.call("far_list_agents")
    an_hour_ago = update(oauth_grants).values(issued_at=oauth_grants.c.issued_at - ACCESS_SECONDS)
    await store.write(lambda conn: conn.execute(an_hour_ago))
    assert "shop" in await chat.call("far_list_agents")
    assert "swa_" not in str(await store.read(lambda conn: list(map(tuple, conn.execute(select(resources))))))

    ok(await person.delete(f"{path}/sign-in"))
    assert not ok(await person.get("/api/me/tokens"))["tokens"]
    assert "no such tool" in await chat.call("far_list_agents")
    ok(await person.delete(path))
    assert set(await store.read(lambda conn: conn.scalars(select(resources.c.name)).all())) == {"main", "mine"}


async def test_a_client_that_was_registered_by_hand_is_kept_secret_and_used(site):
    person, path = await member(site, "editor"), "/api/me/mcp-servers/far"
    back = f"{site.url}/mcp-sign-in/{issuer_hash(site.url)}"
    made = ok(await site.client().post("/oauth/register", json={"redirect_uris": [back]}), 201)
    client = {"issuer": site.url, "client_id": made["client_id"], "client_secret": made["client_secret"]}
    server = {"url": f"{site.url}/mcp", "oauth": True}
    ok(await person.put(path, json=server | {"oauth_client": client}))
    saved = await person.put(path, json=server)
    assert ok(saved)["secrets"] == ["oauth_client"] and made["client_secret"] not in saved.text
    url = ok(await person.post(f"{path}/sign-in"))["url"]
    assert made["client_id"] in url
    ok(await person.put(f"{path}/sign-in", json={"url": await consent(person, url, "desk")}))
    assert ok(await person.get(f"{path}/tools"))["tools"]
    assert ok(await person.put(path, json={"url": server["url"]}))["secrets"] == []


async def test_a_server_without_oauth_gets_a_clear_refusal(shop, site):
    person = await member(site, "editor")
    ok(await person.put("/api/me/mcp-servers/shop", json={"url": shop.url, "oauth": True}))
    assert "metadata" in refused(await person.post("/api/me/mcp-servers/shop/sign-in"), 502, "sign_in_failed")


@pytest.mark.parametrize(("window", "more"), [(8192, 30), (1_000_000, 300)])
async def test_tools_that_would_crowd_the_context_are_found_by_search(shop, site, model, window, more):
    shop.tools += [tool(f"report{n}", f"Makes report number {n} about an order.", hints=READS) for n in range(more)]
    chat = await ToolChat.start(site, server=shop, window=window)
    found = await chat.call("search_tools", query="pay my orders")
    assert set(model.exchanges[-1].tools) == {"search_tools", "call_tool"}
    assert json.loads(found.splitlines()[0])["name"] == "pay"

    assert await chat.call("call_tool", name="report7") == "report7: done"
    assert "no such tool" in await chat.call("call_tool", name="renew")
    assert "do not fit" in await chat.call("call_tool", name="look", arguments={"order": "x"})
    assert (await chat.call("call_tool", name="pay", arguments={"order": 1}))["arguments"] == {"order": 1}
    assert await chat.decide("once") == "pay: done"


async def test_another_servers_session_is_the_default_of_its_tools_alone(shop, site):
    chat = await ToolChat.start(site, server=shop, session_id="s_1")
    await chat.call("shell")
    await chat.call("shell", logical_session_id="s_2", session_id="terminal")
    assert "do not fit" in await chat.call("read_session")
    assert ok(await chat.http.post(f"{chat.url}/workspace"))["view"]["server"] == "shop"
    ok(await chat.http.put(chat.url, json={"session_id": "shop:s_3"}))
    await chat.call("shell")
    assert [arguments for _, arguments in shop.runs] == [
        {"logical_session_id": "s_1"},
        {"logical_session_id": "s_2", "session_id": "terminal"},
        {"session_id": "s_1"},
        {"logical_session_id": "s_3"},
    ]


async def test_an_id_that_could_be_two_servers_goes_to_neither(shop, site, model):
    chat = await ToolChat.start(site, server=shop, session_id="s_1")
    ok(await chat.http.put("/api/me/mcp-servers/other", json={"url": shop.url}))
    ok(await chat.http.put("/api/me/tool-choices/other", json={"trust_marks": True}))
    for name in ("shop_shell", "other_shell"):
        assert "do not fit" in await chat.call(name)
    assert "s_1" not in model.exchanges[-1].told
    ok(await chat.http.put(chat.url, json={"title": "Renamed", "session_id": "s_1"}))
    for answer in (
        await chat.http.put(chat.url, json={"session_id": "s_2"}),
        await chat.http.post("/api/chats", json={"profile": "mine", "session_id": "s_2"}),
    ):
        assert "shop:s_2" in refused(answer, 422, "invalid_request")

    ok(await chat.http.put(chat.url, json={"session_id": "other:s_2"}))
    assert "do not fit" in await chat.call("shop_shell")
    assert await chat.call("other_shell") == "shell: done"
    ok(await chat.http.delete("/api/me/mcp-servers/other"))
    assert "do not fit" in await chat.call("shell")
    ok(await chat.http.put(chat.url, json={"session_id": new_id("ses")}))  # One of ours that has been erased.
    assert "do not fit" in await chat.call("shell")
    assert shop.runs == [("shell", {"logical_session_id": "s_2"})]


async def test_our_session_is_the_default_of_our_tools_and_outlives_the_chat(shop, site):
    await (await site.agent()).ask("Where is my order?")
    [session] = await site.sessions()
    chat = await ToolChat.start(site, server=shop, session_id=session["id"])
    assert "Where is my order?" in await chat.call("read_session")
    assert (await chat.call("answer_as_staff", text="Hi"))["arguments"]["session_id"] == session["id"]
    assert "do not fit" in await chat.call("shell")
    assert ok(await chat.http.post(f"{chat.url}/workspace"))["view"]["server"] == "stellwerk"
    ok(await chat.http.post(f"{chat.url}/workspace", json={"server": "shop"}))
    assert shop.runs == [("workspace_open", {"session_id": None})]
    ok(await chat.http.delete(chat.url))
    assert await site.sessions() == [session]


async def test_the_context_bar_counts_the_tools_definitions(chat, model):
    await chat.call("look")
    shown = ok(await chat.http.get(chat.url))["context"]["tokens"]
    sent = len(json.dumps(list(model.exchanges[-1].tools.values()), separators=(",", ":"))) // 3
    assert sent < shown < sent + 200


async def test_an_unknown_outcome_behind_call_tool_holds_back_that_tool_alone(shop, site, model, monkeypatch):
    shop.tools += [tool(f"report{n}", hints=READS) for n in range(130)]
    chat = await ToolChat.start(site, server=shop)
    model.hold()
    asked = asyncio.create_task(chat.call("anything"))
    exchange, usual = await model.next(), calls.SECONDS
    for name, seconds, said in [("hang", 0.5, "is unknown"), ("hang", usual, "Not run"), ("look", usual, "done")]:
        monkeypatch.setattr(calls, "SECONDS", seconds)
        await exchange.call("call_tool", {"name": name})
        await exchange.end()
        exchange = await model.next()
        assert said in exchange.texts("tool")[-1]
    await exchange.reply("Done.")
    await asked
    assert shop.names.count("hang") <= 1


async def test_an_accounts_secret_is_blanked_in_its_own_results_alone(site):
    phrase, editor = "within thirty-calendar-days", await member(site, "editor")
    ok(await upload(site, "returns.txt", f"Return it {phrase}."))
    ours, theirs = await ToolChat.start(site), await ToolChat.start(site, editor)
    profile = {"base_url": site.model.base_url, "model": "m", "api_key": phrase.split()[-1]}
    ok(await editor.put("/api/me/profiles/other", json=profile))
    agent = await site.agent(knowledge=["help"], search_knowledge_first=False)
    assert phrase in await agent.ask(searching("return"))
    assert phrase in await ours.call("search_knowledge", base="help", query="return")
    assert "within [secret]" in await theirs.call("search_knowledge", base="help", query="return")
