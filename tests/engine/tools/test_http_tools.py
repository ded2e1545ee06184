"""Tools that call the team's own REST API."""

import asyncio
import json
from urllib.parse import parse_qsl, unquote

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from engine.tools.http.request import build
from engine.tools.http.styles import Unsendable
from engine.tools.http_apis import HttpApi
from engine.tools.toolbox import LARGEST_RESULT
from tests.programs import free_port
from tests.site import ok, refused
from tests.standins.shop_api import TOKEN, TOOLS, ShopApi, call
from tests.timing import LIMIT_SECONDS

ALL = {"orders": list(TOOLS)}
API = "/api/http-apis/orders"


async def tried(site, tool, **arguments):
    return ok(await site.admin.post(f"{API}/tools/{tool}/test", json={"arguments": arguments}))


def answering(**response):
    async def script(request):
        return web.Response(**response)

    return script


@pytest.mark.both_stores
async def test_each_argument_arrives_in_its_place_with_the_credential(site, model, shop):
    agent = await site.agent(http_tools={"orders": ["get_order", "refund"]})
    asked = call("get_order", customer="Zoë", order="7 a?b#c", expand=["a&b=c", 2], locale="de")
    assert await agent.ask(asked) == "GET /api/customers/Zo%C3%AB/orders/7%20a%3Fb%23c?expand=a%26b%3Dc&expand=2"
    await agent.ask(call("refund", customer=5, reason='"broken"'))
    assert await agent.ask(call("cancel", order="1")) == "There is no such tool. The tools are: get_order, refund."
    looked, refunded = shop.seen
    assert (looked.headers["Authorization"], looked.headers["X-Locale"]) == (TOKEN, "de")
    assert json.loads(refunded.body) == {"customer": 5, "reason": '"broken"'}
    assert refunded.headers["Content-Type"] == "application/json"
    parameters = model.exchanges[0].tools["get_order"]["parameters"]
    assert (parameters["required"], parameters["properties"]["expand"]["items"]) == (["customer", "order"], {})


async def test_a_new_tool_shows_as_one_change(site, shop):
    await site.publish(http_tools={"orders": ["cancel"]})
    changes = (await site.save(http_tools={"orders": ["cancel", "refund"]}))["changes"]
    assert [change["path"] for change in changes] == ["http_tools.orders", "frozen.http_tools.orders.tools.refund"]


async def test_arguments_that_do_not_fit_send_nothing(site, shop):
    agent = await site.agent(http_tools=ALL)
    climbing = ["..", ".", "", "../admin", "1/refund", "%2e%2e", "..;", "a\\b", "//127.0.0.1/"]
    calls = [call("cancel", order=order) for order in climbing]
    calls += [call("get_order", customer="1", order="1", locale="de\r\nX-Admin: 1"), call("cancel", order="1", admin=1)]
    for asked in [*calls, call("refund", customer="five"), call("refund")]:
        assert (await agent.ask(asked)).startswith("Not run."), asked
    assert shop.seen == []


@given(st.text() | st.text("./\\%2eEfF?#&=@:;{}\r\n"), st.text())
def test_no_value_leaves_its_place(order, word):
    api = HttpApi.parse({"url": "https://shop.example/api", "tools": TOOLS})
    try:
        url = build(api, api.tools["get_order"], {"customer": "c", "order": order, "expand": [word]}).url
    except Unsendable:
        return
    assert (url.host, url.fragment) == ("shop.example", "")
    assert unquote(url.raw_path).split("/") == ["", "api", "customers", "c", "orders", order]
    assert parse_qsl(url.raw_query_string, keep_blank_values=True) == [("expand", word)]


@pytest.mark.both_stores
async def test_a_tool_is_frozen_and_its_credential_is_live(site, model, shop):
    async def behaviour():
        line = await agent.ask(call("cancel", order="1"))
        tools = model.exchanges[-1].tools
        return line, tools["cancel"]["description"], list(tools), shop.seen[-1].headers["Authorization"]

    agent = await site.agent(http_tools={"orders": ["cancel", "refund"]})
    edited = {"cancel": {"description": "New.", "method": "POST", "path": "/v2/{order}"}}
    await shop.register(site, tools=edited, headers={"Authorization": "Bearer second"})
    saved = await site.save(http_tools={"orders": ["cancel"]})
    assert "frozen.http_tools.orders.tools.cancel.path" in [change["path"] for change in saved["changes"]]
    assert await behaviour() == ("DELETE /api/orders/1", "", ["cancel", "refund"], "Bearer second")
    await site.publish(http_tools={"orders": ["cancel"]})
    assert await behaviour() == ("POST /api/v2/1", "New.", ["cancel"], "Bearer second")


@pytest.mark.both_stores
async def test_a_live_api_can_be_neither_deleted_nor_moved(site, shop):
    problems = (await site.save(http_tools={"orders": ["ship"], "stock": ["count"]}))["problems"]
    assert ["'ship'" in problems[0], "'stock'" in problems[1]] == [True, True]
    await site.publish(http_tools=ALL)
    refused(await site.admin.delete(API), 409, "in_use")
    refused(await site.admin.put(API, json={"url": f"{shop.url}/v2"}), 409, "in_use")
    await site.publish()
    ok(await site.admin.delete(API))
    assert "'orders'" in refused(
        await site.admin.post("/api/agents/shop/rollback", json={"version": 1}), 422, "invalid_draft"
    )


async def test_a_running_turn_sends_no_new_credential_to_the_old_url(site, model, shop):
    agent = await site.agent(http_tools=ALL)
    model.hold()
    stream, exchange = await agent.stream("hi"), await model.next()
    await site.publish()
    async with ShopApi() as moved:
        await moved.register(site)
        await exchange.reply_with_call("cancel", {"order": "1"})
        after = await model.next()
        assert after.texts("tool")[0].startswith("Not run.") and shop.seen == moved.seen == []
    await after.reply("Sorry.")
    await stream.rest()


async def test_credentials_are_kept_and_never_shown(site, model, shop, caplog):
    async def repeat_them(request):
        return web.Response(status=401, text=f"{request.headers['Authorization']} {request.query['api_key']}")

    await shop.register(site, query={"api_key": "query-key-0123456789"})
    saved = ok(await site.admin.put(API, json={"url": f"{shop.url}/api", "tools": TOOLS}))
    agent = await site.agent(http_tools=ALL)
    shop.script = repeat_them
    assert await agent.ask(call("cancel", order="1")) == "HTTP 401: [secret] [secret]"
    shown = [saved, await tried(site, "cancel", order="1"), ok(await site.admin.get("/api/agents/shop/versions/1"))]
    stored = b"".join(file.read_bytes() for file in site.settings["data_dir"].glob("stellwerk.db*"))
    assert saved["secrets"] == ["headers", "query"]
    assert "0123456789" not in f"{shown}{[e.body for e in model.exchanges]}{stored}"


@pytest.mark.parametrize("failure", ["dropped", "timeout", "gateway"])
async def test_an_unknown_outcome_is_never_repeated(site, model, shop, failure, time_runs_out):
    async def fail(request):
        if failure == "dropped":
            request.transport.close()
        elif failure == "timeout":
            await time_runs_out()
            await asyncio.Event().wait()
        return web.Response(status=504)

    async def insist(exchange):
        results = exchange.texts("tool")
        await (exchange.reply(results[-1]) if len(results) > 1 else exchange.reply_with_call("cancel", {"order": "2"}))

    agent = await site.agent(http_tools=ALL, limits={"tool_seconds": LIMIT_SECONDS})
    await tried(site, "cancel", order="1")  # Leaves a connection open, which tempts an HTTP client to retry.
    shop.script, model.script = fail, insist
    assert (await agent.ask("Cancel it.")).startswith("Not run. An earlier call")
    assert "outcome of this call is unknown" in model.exchanges[1].texts("tool")[0]
    assert shop.lines == ["DELETE /api/orders/1", "DELETE /api/orders/2"]


async def test_a_safe_tool_may_be_asked_for_again(site, model, shop):
    await shop.register(site, tools={"look": {"path": "/stock", "safe": True}})
    agent = await site.agent(http_tools={"orders": ["look"]}, limits={"tool_errors": 2})
    shop.script, model.script = answering(status=500), lambda exchange: exchange.reply_with_call("look")
    await agent.ask("Look.")
    assert shop.lines == ["GET /api/stock"] * 2


async def test_the_test_button_shows_what_the_model_would_get(site, shop):
    answers = {
        '{"price":1.10}': {"text": '{\n  "price": 1.10\n}'},
        "Done (HTTP 204).": {"status": 204},
        "Grüße": {"body": "Grüße".encode("latin-1"), "content_type": "text/plain", "charset": "latin-1"},
        "type image/png": {"body": b"\x89PNG", "content_type": "image/png"},
        "HTTP 404: No such order.": {"status": 404, "text": "No such order."},
        "not followed": {"status": 307, "headers": {"Location": f"{shop.url}/elsewhere"}},
        "over 8,000,000": {"body": b"x" * (LARGEST_RESULT + 1)},
        "HTTP 400: xxx": {"status": 400, "text": "x" * (LARGEST_RESULT + 1)},
    }
    for place, (expected, response) in enumerate(answers.items()):
        shop.script = answering(**response)
        outcome = await tried(site, "cancel", order="1")
        assert expected in outcome["result"] and outcome["ok"] == (place < 4)
        assert (outcome["status"], outcome["request"]) == (
            response.get("status", 200),
            f"DELETE {shop.url}/api/orders/1",
        )
    assert len(shop.seen) == len(answers)
    await shop.register(site, url=f"http://127.0.0.1:{free_port()}")
    outcome = await tried(site, "cancel", order="1")
    assert outcome["result"].startswith("Not run.") and "Cannot connect" in outcome["cause"]


async def test_forms_whole_bodies_and_joined_lists(site, shop):
    listed = {"place": "field", "accepts": {"type": "array"}, "separator": ",", "sent_as": "ids[]"}
    tools = {
        "form": {"method": "post", "path": "/f?v=2", "encoding": "form", "arguments": {"ids": listed, "q": {}}},
        "whole": {"method": "PUT", "path": "/w", "arguments": {"lines": {"place": "body", "accepts": {}}}},
    }
    await shop.register(site, tools=tools)
    await tried(site, "form", ids=[1, 2.0, True], q="x")
    await tried(site, "whole", lines=[{"sku": 1}])
    sent = [(seen.line, seen.body) for seen in shop.seen]
    assert sent == [("POST /api/f?v=2&q=x", "ids%5B%5D=1,2,true"), ("PUT /api/w", '[{"sku":1}]')]


async def test_a_wrong_definition_is_refused_by_its_cause(site, shop):
    def argument(**fields):
        return {"path": "/a", "arguments": {"x": fields}}

    causes = [
        ("a slash first", {"path": "https://shop.example/a"}),
        ("a slash first", {"path": "/a/../b"}),
        ("cannot follow '?'", {"path": "/a?id={id}"}),
        ("has no {x}", argument(place="path")),
        ("has no body", argument(place="field")),
        ("'Host' cannot", argument(place="header", sent_as="Host")),
        ("not a JSON schema", argument(accepts={"type": "text"})),
        ("no $ref", argument(accepts={"$ref": f"{shop.url}/schema"})),
    ]
    for cause, tool in causes:
        response = await site.admin.put(API, json={"url": shop.url, "tools": {"t": tool}})
        assert cause in refused(response, 422, "invalid_request")
    refused(await site.admin.put(API, json={"url": "http://shop.example"}), 422, "url_not_allowed")
    assert list(ok(await site.admin.get(API))["tools"]) == list(TOOLS)
