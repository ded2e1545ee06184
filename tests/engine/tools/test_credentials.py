"""The credentials of HTTP APIs and MCP servers: keeping them, filling arguments with them, and OAuth 2 clients."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web

from engine.base.redaction import redact, remember
from engine.tools import Result, access_tokens
from engine.tools.credentials import ClientCredentials
from engine.tools.mcp import link
from engine.tools.toolbox import fit_to_store
from tests.accounts import member
from tests.site import ok, refused
from tests.standins.app_server import AppServer
from tests.standins.shop_api import TOOLS, call
from tests.standins.token_server import CLIENT_ID, SECRET, TokenServer

API = "/api/http-apis/orders"


@pytest.fixture
async def issuer():
    async with TokenServer() as server:
        yield server


async def tried(site):
    return ok(await site.admin.post(f"{API}/tools/cancel/test", json={"arguments": {"order": "1"}}))


def authorizations(shop):
    return [seen.headers["Authorization"].removeprefix("Bearer ") for seen in shop.seen]


@pytest.mark.both_stores
async def test_one_value_is_replaced_and_the_others_stay(site, shop):
    await shop.register(site, headers={"X-Key": "first-key", "X-Version": "3", "X-Old": "1"}, query={"tenant": "t1"})
    saved = await shop.register(site, headers={"X-Key": "second-key", "X-Version": None})
    assert saved["credentials"] == {"headers": ["X-Key", "X-Version"], "query": ["tenant"], "client": None}
    await tried(site)
    assert [shop.seen[0].headers.get(name) for name in ("X-Key", "X-Version", "X-Old")] == ["second-key", "3", None]
    assert shop.lines == ["DELETE /api/orders/1?tenant=t1"]
    for url, name in ((f"{shop.url}/api", "X-New"), (f"{shop.url}/other", "X-Key")):
        response = await site.admin.put(API, json={"url": url, "headers": {name: None}})
        assert f"headers.{name}: needs a value" in refused(response, 422, "invalid_request")


async def test_a_key_under_any_name_is_hidden_from_the_model_but_an_id_or_a_setting_is_not(site, shop):
    keys = {"appid": "9f86d081884c7d659a2feaa0c55ad015", "X-Pass": "Zm9yIHRoaXMgdGVzdA7_only=="}
    plain = {"X-Store-Id": "2c26b46b68ffc68ff99b453c", "X-Shop": "bicycles-and-parts-2030"}

    async def repeat_them(request):
        return web.Response(text=" ".join([request.query["appid"], *map(request.headers.get, ("X-Pass", *plain))]))

    shop.script = repeat_them
    await shop.register(site, headers={"X-Pass": keys["X-Pass"], **plain}, query={"appid": keys["appid"]})
    agent = await site.agent(http_tools={"orders": ["cancel"]})
    assert (await agent.ask(call("cancel", order="1"))).split() == ["[secret]", "[secret]", *plain.values()]


def test_a_short_secret_is_hidden_in_any_tools_error():
    remember({"password": "Shop2024!"})
    assert fit_to_store(Result("Wrong password Shop2024!", error=True)).text == "Wrong password [secret]"


async def test_a_stored_credential_fills_the_arguments_that_stand_for_it(site, model, shop):
    places = {"token": "header", "key": "query", "session": "cookie", "cart": "cookie"}
    arguments = {name: {"place": place, "required": True} for name, place in places.items()}
    arguments["own_key"] = {"place": "field", "sent_as": "key"}
    tools = {name: {"method": "POST", "path": "/a", "arguments": arguments} for name in ("put", "pinned")}
    stored = {"headers": {"Token": "t", "Cookie": "session=s"}, "query": {"key": "k"}, "tools": tools}
    assert (await shop.register(site, **stored))["filled"]["put"] == ["token", "key", "session"]
    pins = {"orders": {"pinned": {"token": {"constant": "unused"}}}}
    agent = await site.agent(http_tools={"orders": list(tools)}, pins=pins)
    for name in tools:
        assert await agent.ask(call(name, cart="1; session=mine")) == "POST /api/a?key=k"
        assert list(model.exchanges[-1].tools[name]["parameters"]["properties"]) == ["cart", "own_key"]
        seen = shop.seen[-1]
        assert (seen.headers["Token"], seen.headers["Cookie"]) == ("t", "session=s; cart=1%3B%20session=mine")
        assert seen.body == "{}"
    assert ok(await site.admin.post(f"{API}/tools/put/test", json={"arguments": {"cart": "1"}}))["ok"]
    await shop.register(site, **stored | {"query": None})
    assert "'key' is a required" in await agent.ask(call("put", cart="1"))


@pytest.mark.both_stores
async def test_an_api_and_a_server_share_a_token_that_nobody_sees(site, model, shop, issuer):
    async def repeat_it(request):
        return web.Response(text=request.headers["Authorization"])

    client = issuer.client(scope="orders refunds", fields={"audience": "shop"})
    saved = await shop.register(site, headers=None, client_credentials=client)
    async with AppServer() as server:
        server.token, shop.script = issuer.token(1), repeat_it
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": server.url, "client_credentials": client}))
        agent = await site.agent(http_tools={"orders": ["cancel"]}, tools={"crm": ["look"]})
        assert await agent.ask(call("cancel", order="1")) == "Bearer [secret]"
        assert await agent.ask(call("look", order=1)) == "look: done"
        editor = await member(site, "editor")
        assert ok(await editor.get("/api/me/mcp-servers/crm/tools"))["tools"]
        own = await editor.put("/api/me/mcp-servers/own", json={"url": server.url, "client_credentials": client})
        assert "client_credentials" in refused(own, 422, "invalid_request")
    assert issuer.forms == [{"grant_type": "client_credentials", "scope": "orders refunds", "audience": "shop"}]
    assert (saved["secrets"], saved["credentials"]["client"]["client_id"]) == (["client_credentials"], CLIENT_ID)
    shown = [saved, *[ok(await site.admin.get(f"/api/{path}")) for path in ("mcp-servers", "audit")]]
    stored = b"".join(file.read_bytes() for file in site.settings["data_dir"].glob("stellwerk.db*"))
    everything = f"{shown}{stored}{[exchange.body for exchange in model.exchanges]}"
    assert SECRET not in everything and issuer.token(1) not in everything


async def test_calls_at_once_share_one_fetch_even_if_the_first_is_cancelled(site, issuer):
    tokens, client = site.app.engine.access_tokens, ClientCredentials.parse(issuer.client(sent_in="body"))
    issuer.hold()
    first, *others = [asyncio.create_task(tokens.authorization(client)) for _ in range(20)]
    await issuer.until(lambda: issuer.forms)
    first.cancel()
    issuer.release()
    [old] = set(await asyncio.gather(*others))
    [new] = set(await asyncio.gather(*(tokens.authorization(client, old) for _ in range(20))))
    assert (old, new) == (f"Bearer {issuer.token(1)}", f"Bearer {issuer.token(2)}")
    assert await tokens.authorization(client, old) == new and len(issuer.forms) == 2


async def test_a_token_is_renewed_before_it_expires(site, shop, issuer, monkeypatch):
    await shop.register(site, headers=None, client_credentials=issuer.client())
    for passed, lifetime in ((0, "3600"), (3000, 0), (3500, 3600), (7000, None), (10**8, 0)):
        monkeypatch.setattr(access_tokens, "time", SimpleNamespace(monotonic=lambda now=passed: now))
        issuer.expires_in = lifetime
        await tried(site)
    assert authorizations(shop) == [issuer.token(number) for number in (1, 1, 2, 3, 3)]
    assert [redact(issuer.token(number)) for number in (1, 2, 3)] == [issuer.token(1), "[secret]", "[secret]"]


async def test_only_a_401_has_a_request_sent_again_and_only_once(site, shop, issuer):
    statuses = [401, 200, 401, 401, 403, 502, None]

    async def answer(request):
        if not (status := statuses.pop(0)):
            request.transport.close()
        return web.Response(status=status or 200)

    await shop.register(site, headers=None, client_credentials=issuer.client())
    shop.script = answer
    outcomes = [await tried(site) for _ in range(5)]
    assert [outcome["status"] for outcome in outcomes] == [200, 401, 403, 502, None]
    assert ["is unknown" in outcome["result"] for outcome in outcomes] == [False, False, False, True, True]
    assert authorizations(shop) == [issuer.token(number) for number in (1, 2, 2, 3, 3, 3, 3)]


async def test_without_a_token_nothing_is_sent_and_the_team_learns_why(site, shop, issuer):
    await shop.register(site, headers=None, client_credentials=issuer.client(client_secret="wrong"))
    outcome = await tried(site)
    assert outcome["result"].startswith("Not run.") and shop.seen == []
    assert outcome["cause"] == f"no access token came from {issuer.url}/token: HTTP 401, invalid_client"
    await shop.register(site, headers=None, client_credentials=issuer.client())
    assert (await tried(site))["ok"]


async def test_an_mcp_call_that_meets_a_401_runs_once_or_is_known_not_to_have_run(site, shop, issuer, monkeypatch):
    monkeypatch.setattr(link, "TRUSTED_SECONDS", 600)  # No probe: the call itself meets the 401.
    async with AppServer() as server:
        server.token = issuer.token(1)
        body = {"url": server.url, "client_credentials": issuer.client()}
        ok(await site.admin.put("/api/mcp-servers/crm", json=body))
        agent = await site.agent(tools={"crm": ["pay"]})
        await agent.ask(call("pay", order=1))
        server.token = issuer.token(2)
        assert await agent.ask(call("pay", order=2)) == "pay: done"
        server.token, issuer.secret = "another", "changed"
        assert (await agent.ask(call("pay", order=3))).startswith("Not run.")
        assert "invalid_client" in (await site.admin.get("/api/mcp-servers/crm/tools")).text
        issuer.secret = SECRET
        assert (await agent.ask(call("pay", order=4))).startswith("Not run.")
        assert server.runs == [("pay", {"order": 1}), ("pay", {"order": 2})]


async def test_a_client_secret_is_kept_only_for_its_addresses(site, shop, issuer):
    def api(url=f"{shop.url}/api", **fields):
        return {"url": url, "tools": TOOLS, "client_credentials": issuer.client(client_secret=None, **fields)}

    beside_header = await site.admin.put(API, json=api() | {"client_credentials": issuer.client()})
    assert "beside the header Authorization" in refused(beside_header, 422, "invalid_request")
    await shop.register(site, headers=None, client_credentials=issuer.client())
    ok(await site.admin.put(API, json={"url": f"{shop.url}/api", "tools": TOOLS}))
    ok(await site.admin.put(API, json=api(scope="more")))
    assert (await tried(site))["ok"] and issuer.forms[0]["scope"] == "more"
    for moved in (api(token_url=f"{shop.url}/token"), api(url=shop.url), api(client_id="other")):
        assert "client_secret: is needed" in refused(await site.admin.put(API, json=moved), 422, "invalid_request")

    client = issuer.client(token_url=issuer.url.replace("http:", "ftp:"))
    unguarded = {"url": shop.url, "client_credentials": client}
    for path in (API, "/api/mcp-servers/crm"):
        refused(await site.admin.put(path, json=unguarded), 422, "url_not_allowed")
    resources = [{"kind": "HTTP API", "name": "new", "values": unguarded}]
    assert "https://" in ok(await site.admin.post("/api/dry-run", json={"resources": resources}))["problems"][0]
