"""The sections for HTTP APIs and skills."""

import shutil
from functools import partial

from aiohttp import web

from tests.site import ROOT, ok
from tests.skill_files import skill_md
from tests.standins.model import calling
from tests.standins.shop_api import ShopApi, call
from tests.standins.token_server import SECRET, TokenServer

SHOP = """\
http_apis:
  orders:
    url: {url}
    headers: {{X-Api-Key: $SHOP_KEY}}
    openapi: shop_openapi.yaml
    operations: [{operation}]
skills:
  returns: returns
private_skills:
  shop: {{tone: {tone}}}
agents:
  shop:
    profile: main
    persona: You help.
    http_tools: {{orders: [listOrders]}}
    pins: {{orders: {{listOrders: {{customer: {{verified: user}}}}}}}}
    skills: [returns, tone]
"""


async def test_one_file_connects_an_api_and_skills_or_changes_nothing(cli, site, model, tmp_path):
    await site.profile()
    shutil.copy(ROOT / "tests/standins/shop_openapi.yaml", tmp_path)
    (tmp_path / "returns").mkdir()
    for path, text in {"returns/SKILL.md": skill_md(), "returns/a.md": "A", "tone.md": skill_md("Tone.")}.items():
        (tmp_path / path).write_text(text)
    cli.env["SHOP_KEY"], model.script = "key-of-the-shop", calling
    async with ShopApi() as shop:
        (tmp_path / "shop.yaml").write_text(SHOP.format(url=shop.url, operation="listAll", tone="returns/a.md"))
        refusal = await cli.refused("apply", "shop.yaml")
        assert "no 'listAll'; the file has listOrders" in refusal and "must begin" in refusal
        assert ok(await site.admin.get("/api/skills"))["skills"] == []

        (tmp_path / "shop.yaml").write_text(SHOP.format(url=shop.url, operation="listOrders", tone="tone.md"))
        assert "Version 1 of shop is live." in await cli.ok("apply", "shop.yaml", "--publish")
        assert "the same as the draft" in await cli.ok("apply", "shop.yaml", "--publish")
        agent = await site.key()
        assert await agent.ask(call("listOrders"), user="4") == "GET /customers/4/orders"
        assert await agent.ask(call("load_skill", name="returns", file="a.md"), user="4") == "A"
        assert shop.seen[0].headers["X-Api-Key"] == "key-of-the-shop"
    assert "${CURRENCY}" in model.exchanges[0].tools["listOrders"]["description"]
    assert "- tone: Tone." in model.exchanges[0].system


SIGNED_IN = """\
http_apis:
  orders:
    url: {url}
    openapi: shop_openapi.yaml
    client_credentials:
      token_url:{space}{token_url}
      client_id: "shop:agent"
      client_secret: $SHOP_SECRET
    tools:
      listOrders: {{answer_fields: [orders.id]}}
"""


async def test_a_file_signs_in_amends_an_operation_and_names_what_was_skipped(cli, site, tmp_path):
    async def orders(request):
        return web.json_response({"orders": [{"id": 1, "cost": 2}]})

    shutil.copy(ROOT / "tests/standins/shop_openapi.yaml", tmp_path)
    cli.env["SHOP_SECRET"] = SECRET
    async with ShopApi() as shop, TokenServer() as issuer:
        text = partial(SIGNED_IN.format, url=shop.url, token_url=f"{issuer.url}/token")
        (tmp_path / "shop.yaml").write_text(text(space="\xa0"))
        assert "line 6: column 17 has an invisible character (no-break space)" in await cli.refused(
            "apply", "shop.yaml"
        )
        (tmp_path / "shop.yaml").write_text(text(space=" "))
        assert "POST /photos was skipped: its multipart body" in await cli.ok("apply", "shop.yaml")
        shop.script, trial = orders, {"arguments": {"customer": 4}}
        tried = ok(await site.admin.post("/api/http-apis/orders/tools/listOrders/test", json=trial))
        assert tried["result"] == '{"orders":[{"id":1}]}'
        assert shop.seen[0].headers["Authorization"] == f"Bearer {issuer.token(1)}"
