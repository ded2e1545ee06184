"""A tool that names the fields of its answer."""

import pytest
from aiohttp import web

from engine.tools.http import answer_fields
from tests.site import ok, refused
from tests.standins.shop_api import call

ORDER = (
    '{"id":12345678901234567890123,"total":19.90,"cost":11,"@odata.count":1,"customer":"c_1","gift":null,'
    '"items":[{"sku":"Ü","cost":3,"parts":[[{"name":"bell","cost":1}]]},{"cost":8},"cost"]}'
)


@pytest.mark.parametrize(
    ("paths", "kept"),
    [
        (["total", "id"], '{"id":12345678901234567890123,"total":19.90}'),
        (["items.sku", "items.parts.name"], '{"items":[{"sku":"Ü","parts":[[{"name":"bell"}]]},{}]}'),
        (["@odata.count", "customer.name", "gift.text", "none"], '{"@odata.count":1,"gift":null}'),
        (["customer", "customer.name"], '{"customer":"c_1"}'),
    ],
)
def test_only_what_is_named_is_kept_and_as_it_was_written(paths, kept):
    assert answer_fields.only(ORDER, paths) == kept
    assert answer_fields.only(f"[{ORDER},{ORDER}]", paths) == f"[{kept},{kept}]"


async def test_the_model_gets_no_other_field_and_the_tester_lists_them_all(site, shop):
    answers = [ORDER, ORDER[:-1], '"cost"', "[" * 100_000, "", f"[{'1,' * 1_000_001}1]"]

    async def answer(request):
        return web.Response(text=answers.pop(0) if answers else ORDER, content_type="application/json")

    await shop.register(site, tools={"look": {"path": "/order", "answer_fields": ["total", "items.sku"]}})
    agent, shop.script = await site.agent(http_tools={"orders": ["look"]}), answer
    kept, *withheld, empty, long = [await agent.ask(call("look")) for _ in range(6)]
    assert "over 1,000,000 values" in long
    assert (kept, empty) == ('{"total":19.90,"items":[{"sku":"Ü"},{}]}', "Done (HTTP 200).")
    assert all(text.startswith("Done (HTTP 200). The answer is not shown") for text in withheld)
    tried = ok(await site.admin.post("/api/http-apis/orders/tools/look/test", json={}))
    assert tried["result"] == kept and tried["fields"][-4:-1] == ["items.cost", "items.parts", "items.parts.name"]

    api = {"url": shop.url, "tools": {"look": {"path": "/", "answer_fields": ["items[].sku"]}}}
    assert "a list adds none" in refused(await site.admin.put("/api/http-apis/new", json=api), 422, "invalid_request")
