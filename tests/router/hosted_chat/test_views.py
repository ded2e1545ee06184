"""What the server does for MCP Apps."""

import json

import pytest

from tests.accounts import member
from tests.site import ok, refused
from tests.tool_chats import ToolChat


@pytest.mark.both_stores
async def test_meta_goes_to_the_app_and_never_to_the_model_and_outlasts_an_archive(shop, site, model, bundles):
    shop.token = "a-token-for-the-shop"
    chat = await ToolChat.start(site, server=shop)
    assert await chat.call("show") == "show: done"
    await chat.call("look")
    assert "only-for-the-app" not in json.dumps([exchange.body for exchange in model.exchanges])
    ok(await chat.http.post(f"{chat.url}/archive"))
    ok(await chat.http.post(f"{chat.url}/restore"))
    drawing = ok(await chat.http.get(await chat.view()))
    assert drawing["result"]["_meta"].items() >= {"pass": "only-for-the-app-1", "echo": "[secret]"}.items()
    assert "<title>Shop" in drawing["html"]


async def test_visibility_holds_for_the_model_and_for_the_app(chat, shop, model):
    assert "no such tool" in await chat.call("renew")
    assert "for_model" in model.exchanges[-1].tools and "workspace_act" not in model.exchanges[-1].tools
    await chat.call("show")
    calls = f"{await chat.view()}/tool-calls"
    for tool in ("for_model", "list_agents", "none"):
        refused(await chat.http.post(calls, json={"tool": tool, "approval": "always"}), 403, "tool_not_allowed")
    renewed = ok(await chat.http.post(calls, json={"tool": "renew"}))["result"]
    assert renewed["_meta"]["pass"] == "only-for-the-app-2"
    assert shop.names == ["show", "renew"]


async def test_an_apps_call_is_approved_and_audited_as_a_models_is(chat, shop, site):
    await chat.call("show")
    view, pay = await chat.view(), {"tool": "pay", "arguments": {"order": 1}}
    assert ok(await chat.http.post(f"{view}/tool-calls", json=pay))["question"]["arguments"] == {"order": 1}
    assert shop.names == ["show"]
    ok(await chat.http.post(f"{view}/tool-calls", json=pay | {"approval": "once"}))
    assert shop.names == ["show", "pay"]
    record = ok(await site.admin.get("/api/audit"))["records"][0]
    assert record["details"] == {"server": "shop", "tool": "pay", "by": "app", "approved": True}

    other = await member(site, "owner")
    refused(await other.get(view), 404, "not_found")
    refused(await other.post(f"{view}/tool-calls", json={"tool": "look"}), 404, "not_found")
    ok(await chat.http.put("/api/me/mcp-servers/shop", json={"url": f"{shop.url}?other"}))
    refused(await chat.http.get(view), 409, "server_changed")


async def test_the_sandbox_takes_only_origins_from_an_apps_policy(chat, shop, bundles):
    wrong = ["'self'", "*", "https:", "https://a.example; sandbox allow-same-origin", "https://a.example\n", 7]
    shop.csp = {"connectDomains": ["wss://*.shop.example:8443", *wrong], "frameDomains": "https://a.example"}
    await chat.call("show")
    for address in (
        ok(await chat.http.get(await chat.view()))["sandbox"],
        "/app-sandbox?connect='self'+wss://*.shop.example:8443+;",
    ):
        rules = (await chat.http.get(address)).headers["content-security-policy"].split("; ")
        assert rules[0] == "sandbox allow-scripts allow-forms"
        assert "connect-src data: blob: wss://*.shop.example:8443" in rules and "frame-src 'none'" in rules
