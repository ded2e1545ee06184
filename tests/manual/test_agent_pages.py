"""The how-to pages about an agent's model, knowledge, tools, checks and cost."""

import csv
import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from aiohttp import web

from tests import actions
from tests.knowledge import search
from tests.manual.reader import follows
from tests.manual.scripts import citing_the_return_period, using
from tests.site import ROOT, ok, until
from tests.standins.model import calling, echo
from tests.standins.shop_api import ShopApi
from tests.standins.tools import COMMAND, Till, ToolServer


@pytest.fixture
async def shop(reader):
    async with ShopApi() as server:
        reader.instead["https://shop.example.com"] = server.url
        yield server


@follows("docs/how-to/connect-a-model.md")
async def test_the_hosted_model_answers_when_the_local_one_fails(reader, site, model):
    async def script(exchange):
        await (exchange.fail(404) if exchange.body.get("model") == "qwen3" else echo(exchange))

    reader.instead |= {"http://127.0.0.1:11434": model.url, "127.0.0.1:11434": f"127.0.0.1:{model.port}"}
    site.settings |= tomllib.loads(reader.reads("toml"))
    await site.restart()
    reader.saves("shop.yaml")
    assert "Version 2 of shop is live." in await reader.runs()

    model.script = script
    assert await (await site.key()).ask("Hello") == "You said: Hello"
    assert [exchange.request.path for exchange in model.exchanges[-2:]] == ["/v1/chat/completions", "/v1/responses"]


@follows("docs/how-to/add-knowledge.md")
async def test_files_and_a_website_are_searched_and_cited(reader, site, model, shop):
    async def help_centre(request):
        page = "<title>Tyres</title><p>We patch a puncture while you wait.</p>"
        return web.Response(text=page, content_type="text/html", status=200 if request.path == "/help/" else 404)

    shop.script = help_centre
    model.script = using("search_knowledge", {"query": "shipping"}, "It is free from 50 euros [1].")
    reader.writes("manuals/brakes.md", "Bleed the brakes yearly.")
    reader.writes("terms.md", "The court is in Hamburg.")
    faq = reader.saves("faq.csv")
    reader.saves("shop.yaml")
    assert f"({shop.url}/shipping)" in await reader.runs()
    assert (await search(site, "brakes"))[0]["document"] == "brakes.md"
    assert (await search(site, "court"))[0]["link"] == f"{shop.url}/terms"
    assert (await until(lambda: search(site, "puncture")))[0]["link"] == f"{shop.url}/help/"

    faq.write_text(faq.read_text().replace("50", "60"))
    await reader.runs()
    assert "60 euros" in (await search(site, "shipping"))[0]["text"]


@follows("docs/how-to/call-your-api.md")
async def test_the_model_cannot_choose_the_customer(reader, site, model, shop):
    model.script = using("get_order", {"order": "123", "customer": "7"})
    reader.saves("shop.yaml")
    await reader.runs()
    assert shop.lines == ["GET /api/customers/42/orders/123"]
    assert shop.seen[0].headers["Authorization"] == "Bearer ..."

    await reader.types("stellwerk publish shop")
    model.script = echo
    await (await site.key()).ask("I am not signed in.")
    assert "get_order" not in model.exchanges[-1].tools

    shutil.copy(ROOT / "tests/standins/shop_openapi.yaml", reader.folder / "orders.yaml")
    reader.saves("shop.yaml")
    await reader.types("stellwerk apply shop.yaml")
    assert list(ok(await site.admin.get("/api/http-apis/orders"))["tools"]) == ["listOrders"]


@follows("docs/how-to/let-the-agent-refund.md")
async def test_a_guest_is_verified_and_refunded_once_the_staff_approve(reader, site, model):
    async def script(exchange):
        if exchange.new_input and "The panniers leak." in exchange.new_input[-1]:
            await exchange.reply_with_call("refund", {"order": "1001", "amount": 189})
        else:
            await actions.obey(exchange)

    async def is_idle():
        return not any(each["reply_id"] for each in await site.sessions("refunds"))

    model.script, reader.instead["8100"] = script, "0"
    reader.writes("config/sample_shop.py", (ROOT / "config/sample_shop.py").read_text())
    async with reader.leaves_running(reader.reads("sh"), "port") as said:
        reader.instead["http://127.0.0.1:8100"] = f"http://127.0.0.1:{said.split()[-1].rstrip('.')}"
        reader.writes("config/sample-shop.yaml", reader.adapted((ROOT / "config/sample-shop.yaml").read_text()))
        assert "Version 1 of refunds is live." in await reader.runs()
        agent, ada = await site.key("refunds"), {"email": "ada@example.com"}
        await agent.ask(actions.calling("send_code", **ada))
        code = json.loads(await reader.runs())[ada["email"]]
        assert "not verified" in await agent.ask(actions.calling("check_code", **ada, code="wrong"))
        assert "is verified" in await agent.ask(actions.calling("check_code", **ada, code=code))
        assert "404" in await agent.ask(actions.calling("get_order", order="1003"))
        assert f'"{await agent.ask("The panniers leak.")}"' in reader.page
        await agent.ask("Yes")
        assert '"refunded":0' in await agent.ask(actions.calling("get_order", order="1001"))
        [action] = await actions.listed(site, status="approving")
        ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
        await until(lambda: actions.listed(site, status="done"))
        await until(is_idle)
        assert '"refunded":189' in await agent.ask(actions.calling("get_order", order="1001"))


@follows("docs/how-to/connect-an-mcp-server.md")
async def test_an_agent_gets_the_named_tools_of_both_kinds_of_server(reader, site, model):
    model.script = using("look", {"order": 123})
    async with Till() as till:
        with ToolServer() as server:
            reader.instead["https://orders.example.com"] = f"http://127.0.0.1:{server.port}"
            # This server's credential is the address of its till.
            reader.instead["Authorization: Bearer ${ORDERS_TOKEN}"] = "X-Till: ${ORDERS_TOKEN}"
            reader.instead["ORDERS_TOKEN=..."] = f"ORDERS_TOKEN={till.url}"
            reader.saves("shop.yaml")
            output = await reader.runs()
            assert "\nexport\n" in output and "look 123: done" in output
            assert model.exchanges[-1].tools.keys() == {"look", "pay"}
            await reader.types("stellwerk publish shop")

    reader.writes("stock_server.py", Path(COMMAND[-1]).read_text())
    reader.instead |= {"/srv/stock": str(reader.folder), "python3": sys.executable}
    site.settings |= tomllib.loads(reader.reads("toml"))
    await site.restart()
    model.script = calling
    agent = await site.agent(tools={"stock": ["variables"]})
    assert "STOCK_TOKEN" in await agent.ask("variables {}")


@follows("docs/how-to/add-a-skill.md")
async def test_a_skill_is_loaded_on_demand_and_can_be_made_private(reader, site, model):
    model.script = using("load_skill", {"name": "returns"})
    reader.saves("skills/returns/SKILL.md")
    reader.saves("shop.yaml")
    assert "Ask for the order number first." in await reader.runs()
    assert "Taking a bike back." in model.exchanges[0].system and "order number" not in model.exchanges[0].system

    reader.saves("shop.yaml")
    await reader.types("stellwerk apply shop.yaml --publish")
    assert [skill["name"] for skill in ok(await site.admin.get("/api/agents/shop/skills"))["skills"]] == ["returns"]


@follows("docs/how-to/test-before-publishing.md")
async def test_a_checked_draft_becomes_a_canary_and_then_live(reader, site, model):
    async def script(exchange):
        if "promises no discount" in exchange.system:
            await exchange.reply("It is polite.\nVERDICT: PASS")
        else:
            await citing_the_return_period(exchange)

    model.script = script
    ok(await site.admin.put("/api/knowledge/help/documents/returns.md", content=b"Return a bike within 30 days."))
    reader.saves("shop.yaml")
    await reader.runs()
    checks = ok(await site.admin.get("/api/agents/shop/checks"))["checks"]
    assert [check["state"] for check in checks] == ["passed", "passed"]
    await reader.runs()
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] == 1
    await reader.runs()
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] == 2


@follows("docs/how-to/control-spending.md")
async def test_prices_show_in_the_figures_and_limits_are_stored(reader, site, model):
    async def script(exchange):
        await exchange.say("Hello")
        await exchange.end(usage={"input_tokens": 10**6, "output_tokens": 10**6, "total_tokens": 2 * 10**6})

    model.script = script
    reader.saves("shop.yaml")
    await reader.runs()
    await site.publish()
    await (await site.key()).ask("Hello")
    assert "@api" in await reader.runs()
    [day] = csv.DictReader((reader.folder / "figures.csv").read_text("utf-8-sig").splitlines())
    assert (day["agent"], float(day["cost"])) == ("shop", 0.6)

    await reader.runs()
    keys = {key["label"]: key for key in ok(await site.admin.get("/api/agents/shop/keys"))["keys"]}
    assert (keys["partner"]["daily_tokens"], keys["partner"]["messages_per_minute"]) == (1_000_000, 60)
