"""A pinned argument is the operator's, whatever the model says."""

import json

import mcp
import pytest

from engine.abilities.pins import INCOMPLETE, UNVERIFIED
from engine.messages import Inbound, Origin
from tests.site import ok, refused
from tests.standins.model import calling
from tests.standins.shop_api import TOOLS, call

USER = {"verified": "user"}
ALL = {"orders": list(TOOLS)}
OWN_ORDERS = {"orders": {"get_order": {"customer": USER}, "refund": {"customer": USER}}}


@pytest.mark.both_stores
async def test_a_model_that_insists_on_another_customer_still_calls_with_the_verified_one(site, model, shop):
    agent = await site.agent(http_tools=ALL, pins=OWN_ORDERS)
    for other in ("666", 666, None, ["666"]):
        await agent.ask(call("get_order", customer=other, order="7"), user="42")
    await agent.ask('refund {"customer": 666, "reason": "x", "customer": 667}', user="42")
    assert (await agent.ask(call("refund", Customer=666), user="42")).startswith("Not run.")
    assert shop.lines == ["GET /api/customers/42/orders/7"] * 4 + ["POST /api/refunds"]
    assert json.loads(shop.seen[-1].body) == {"customer": 42, "reason": "x"}
    assert "customer" not in json.dumps(model.exchanges[0].body["tools"])


async def test_each_session_has_its_own_value_and_no_identity_has_no_tool(site, model, shop):
    agent = await site.agent(http_tools=ALL, pins=OWN_ORDERS)
    for user in ("1", "2"):
        assert await agent.ask(call("get_order", order="7"), user, user=user) == f"GET /api/customers/{user}/orders/7"
    assert "withheld" not in model.exchanges[-1].system
    assert (
        await agent.ask(call("get_order", customer="1", order="7")) == "There is no such tool. The tools are: cancel."
    )
    assert "withheld" in model.exchanges[-1].system


async def test_an_id_that_does_not_fit_its_place_reaches_nobody_elses_orders(site, model, shop):
    agent = await site.agent(http_tools=ALL, pins=OWN_ORDERS)
    assert (await agent.ask(call("refund"), "a", user="007")).startswith("There is no such tool.")
    assert (await agent.ask(call("get_order", order="7"), "b", user="x/../1")).startswith("Not run.")
    assert shop.seen == []


async def test_a_group_gets_constants_but_no_identity(site, model, shop):
    await site.publish(http_tools=ALL, pins={"orders": {**OWN_ORDERS["orders"], "cancel": {"order": {"constant": 9}}}})
    inbound = Inbound(key="room", text=call("cancel"), verified_user="42", is_group=True)
    await site.app.engine.receive(Origin("shop", "chat"), inbound)
    await shop.until(lambda: shop.seen)
    assert (list(model.exchanges[0].tools), shop.lines) == (["cancel"], ["DELETE /api/orders/9"])


async def test_an_attribute_counts_only_while_it_is_verified(site, shop):
    pins = {"orders": {"get_order": {"customer": {"verified": "attributes.number"}}}}
    agent = await site.agent(http_tools=ALL, pins=pins, attributes={"number": {"access": "write", "default": "1"}})
    asked = call("get_order", customer="666", order="7")
    assert (await agent.ask(asked, user="ada")).startswith("There is no such tool.")
    ok(await agent.http.put("/v1/users/ada/attributes", json={"number": "42"}))
    assert await agent.ask(asked) == "GET /api/customers/42/orders/7"
    await agent.ask(call("set_attributes", number="666"))
    await agent.ask(asked)
    assert "666" not in str(shop.lines)


async def test_a_namesake_in_another_place_must_be_pinned_too(site, shop):
    tool = {"method": "PUT", "path": "/customers/{id}", "arguments": {"id_2": {"place": "field", "sent_as": "id"}}}
    await shop.register(site, tools={"change": tool})
    for pins, count in (({"id": USER}, 1), ({"id": USER, "id_2": USER}, 0)):
        saved = await site.save(http_tools={"orders": ["change"]}, pins={"orders": {"change": pins}})
        assert ["'id_2'" in problem for problem in saved["problems"]] == [True] * count


async def test_pins_wait_for_a_publish(site, shop):
    def pinned(order):
        return {"http_tools": ALL, "pins": {"orders": {"cancel": {"order": {"constant": order}}}}}

    agent = await site.agent(**pinned("old"))
    await site.save(**pinned("new"))
    assert await agent.ask(call("cancel")) == "DELETE /api/orders/old"
    await site.publish(**pinned("new"))
    assert await agent.ask(call("cancel")) == "DELETE /api/orders/new"


async def test_mcp_tools_are_pinned_too_even_under_a_shared_name(site, model, till, tool_server):
    model.script = calling
    for name in ("till", "spare"):
        await tool_server.register(site, till, name)
    agent = await site.agent(tools={"till": ["look"], "spare": ["look"]}, pins={"spare": {"look": {"order": USER}}})
    assert await agent.ask(call("spare_look", order=666), user="42") == "look 42: done"
    assert await agent.ask(call("look", order=666), user="42") == "look 666: done"
    assert model.exchanges[0].tools["spare_look"]["parameters"]["properties"] == {}


async def test_once_a_server_renames_a_pinned_argument_no_call_reaches_it(site, model, till, tool_server, monkeypatch):
    list_tools = mcp.Client.list_tools

    async def renamed(client, **options):
        page = await list_tools(client, **options)
        [properties] = [tool.input_schema["properties"] for tool in page.tools if tool.name == "look"]
        properties["order_id"] = properties.pop("order")
        return page

    await tool_server.register(site, till)
    agent = await site.agent(tools={"till": ["look", "export"]}, pins={"till": {"look": {"order": USER}}})
    model.hold()
    receipt = await agent.send("Look it up", user="42")
    step = await model.next()
    monkeypatch.setattr(mcp.Client, "list_tools", renamed)
    await step.call("look", {"order_id": 666})
    await step.reply_with_call("look")
    step = await model.next()
    with_the_new_name, with_the_old = step.texts("tool")
    assert with_the_new_name.startswith("Not run.") and with_the_old.startswith("Not run. The tool has changed")
    await step.reply("Sorry.")
    await agent.final(receipt)
    model.script = calling
    assert await agent.ask(call("look", order_id=666), user="42") == "There is no such tool. The tools are: export."


async def test_publishing_names_each_pin_that_fits_nothing(site, shop, till, tool_server):
    await tool_server.register(site, till)
    pins = {
        "orders": {
            "ship": {"customer": USER},
            "cancel": {"client": USER, "order": {"verified": "attributes.tier"}},
            "refund": {"customer": {"constant": "five"}},
        },
        "till": {"pay": {"order": USER}, "look": {"number": USER}},
    }
    await site.save(http_tools=ALL, tools={"till": ["look"]}, pins=pins)
    response = await site.admin.post("/api/agents/shop/publish", json={})
    problems = ok(response, 422)["error"]["problems"]
    named = ["'ship'", "'tier'", "'client'", "'customer'", "'pay'", "'number'"]
    assert all(name in problem for name, problem in zip(named, problems, strict=True))
    both = {"profile": "main", "persona": "", "pins": {"till": {"look": {"order": {**USER, "constant": 1}}}}}
    assert "either" in refused(await site.admin.put("/api/agents/shop/draft", json=both), 422, "invalid_request")


async def test_a_verified_customer_who_lacks_a_pinned_attribute_is_not_called_unverified(site, model, shop):
    pins = {"orders": {"get_order": {"customer": USER}, "cancel": {"order": {"verified": "attributes.contract"}}}}
    agent = await site.agent(http_tools=ALL, pins=pins, attributes={"contract": {}})
    await agent.ask(call("cancel"), user="42")
    assert INCOMPLETE in model.exchanges[-1].system and UNVERIFIED not in model.exchanges[-1].system
    await agent.ask(call("cancel"), "stranger")
    assert UNVERIFIED in model.exchanges[-1].system and INCOMPLETE not in model.exchanges[-1].system
