"""Changing the credentials of an API or an MCP server under a live agent, and choosing an answer's fields."""

from aiohttp import web
from playwright.async_api import expect

from tests.router.web.console.pages import button, dialog, field, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.router.web.console.test_tools_and_skills import choose, save
from tests.site import ROOT, ok
from tests.standins.app_server import AppServer
from tests.standins.model import calling
from tests.standins.shop_api import ShopApi, call
from tests.standins.token_server import CLIENT_ID, SECRET, TokenServer


def credential(page, name):
    return field(page.get_by_role("group", name=name, exact=True), "Credential")


async def test_a_new_key_keeps_its_name_and_the_other_credentials(site, model, browser):
    async def answer(request):
        return web.json_response({"state": "sent", "items": [{"sku": "a", "cost": 3}]})

    async with ShopApi() as shop:
        tools = {"listOrders": {"path": "/orders", "arguments": {"tenant": {"required": True}}}}
        await shop.register(site, headers={"X-Shop-Key": "old", "X-Version": "3"}, query={"tenant": "t"}, tools=tools)
        agent, model.script, shop.script = await site.agent(http_tools={"orders": ["listOrders"]}), calling, answer
        page = await signed_in(browser, site, at="/http-apis")
        await button(page, "Edit orders").click()
        await credential(page, "X-Shop-Key").fill("new")
        await inspect(page, "tools-credentials")
        await save(page)
        await agent.ask(call("listOrders"))
        [seen] = shop.seen
        assert [seen.headers.get(name) for name in ("X-Shop-Key", "X-Version", "Authorization")] == ["new", "3", None]
        assert seen.line == "GET /api/orders?tenant=t"

        await button(page, "Test listOrders").click()
        await shows(page, "The stored credential fills tenant.")
        await button(page, "Send").click()
        await unfold(page, "Choose the fields that the model gets")
        await field(page, "items.sku").check()
        await inspect(page, "tools-answer-fields")
        await button(page, "Save the choice").click()
        await expect(button(page, "Save the choice")).to_be_hidden()
        await button(page, "Send").click()
        await shows(page, '{"items":[{"sku":"a"}]}')
        await button(dialog(page), "Close").click()

        await button(page, "Edit orders").click()
        await choose(page, "Pick from an OpenAPI file", ROOT / "tests/standins/shop_openapi.yaml")
        await field(page, "listOrders (replaces the saved tool)").check()
        await button(page, "Remove the credential X-Version").click()
        await save(page)
        saved = ok(await site.admin.get("/api/http-apis/orders"))
        assert saved["credentials"] == {"headers": ["X-Shop-Key"], "query": ["tenant"], "client": None}
        assert saved["tools"]["listOrders"]["answer_fields"] == ["items.sku"]


async def test_a_server_changes_from_a_key_to_a_client_and_then_gets_a_new_secret(site, browser):
    async def edit(values):
        await button(page, "Edit crm").click()
        await field(page, "Sign in with OAuth 2 client credentials").check()
        for label, value in values.items():
            await field(page, label).fill(value)
        server.token = issuer.token(len(issuer.forms) + 1)
        await button(page, "Save and connect").click()
        await shows(page, "Connected.")
        await button(dialog(page), "Close").click()

    async with AppServer() as server, TokenServer() as issuer:
        headers = {"Authorization": "Bearer old", "X-Tenant": "t"}
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": server.url, "headers": headers}))
        page = await signed_in(browser, site, at="/mcp-servers")
        client = {"Token URL": f"{issuer.url}/token", "Client id": CLIENT_ID, "Client secret": SECRET}
        await edit(client | {"Further fields": "audience=crm"})
        await edit({"Scope": "orders"})
        issuer.secret = "the next secret"
        await edit({"Client secret": issuer.secret})
        assert issuer.forms[-1] == {"grant_type": "client_credentials", "audience": "crm", "scope": "orders"}
        assert ok(await site.admin.get("/api/mcp-servers/crm"))["credentials"]["headers"] == ["X-Tenant"]

        own = f"{site.url}/api/me/mcp-servers/own"
        body = {"url": server.url, "headers": {"X-Key": "old", "X-Tenant": "t"}}
        assert (await page.request.put(own, data=body, headers={"Origin": site.url})).ok
        await page.goto(f"{site.url}/#/tools")
        await button(page, "Edit own").click()
        await credential(page, "X-Key").fill("new")
        await button(page, "Save and connect").click()
        await expect(button(page, "Save and connect")).to_be_hidden()
        assert (await (await page.request.get(own)).json())["credentials"]["headers"] == ["X-Key", "X-Tenant"]
