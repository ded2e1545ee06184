"""The team reads what the agent did: each tool call, with its arguments and its result."""

import asyncio
import json

import pytest

from tests.accounts import member
from tests.engine.tools.conftest import shop  # noqa: F401
from tests.people import call, latest_session
from tests.site import ok
from tests.standins.model import calling
from tests.standins.shop_api import TOKEN, TOOLS

pytestmark = pytest.mark.usefixtures("obedient_model")

ALL = {"orders": list(TOOLS)}
PINS = {"orders": {"refund": {"customer": {"verified": "user"}}}}


def told(turn):
    return [(each["tool"], each["arguments"], each["result"], each["error"]) for each in turn["calls"]]


@pytest.mark.both_stores
async def test_each_turn_has_its_calls_as_they_were_sent_on_every_page_and_in_the_archive(site, shop):  # noqa: F811
    agent = await site.agent(http_tools=ALL, pins=PINS)
    await agent.ask(call("refund", customer=666, reason="bent"), user="42")
    await agent.ask("Hello")
    await agent.ask(call("burn", order=7))
    url, staff = f"/api/sessions/{await latest_session(site)}", await member(site, "staff")
    refund, plain, wrong = turns = ok(await staff.get(f"{url}/turns"))["turns"]
    assert told(refund) == [("refund", json.loads(shop.seen[0].body), "POST /api/refunds", False)]
    assert (refund["calls"][0]["arguments"]["customer"], plain["calls"]) == (42, [])
    assert told(wrong) == [
        ("burn", {"order": 7}, "There is no such tool. The tools are: get_order, refund, cancel.", True)
    ]

    async def one_by_one(path):
        page = ok(await staff.get(path, params={"limit": 1}))
        found = page["turns"]
        while "before" in page:
            page = ok(await staff.get(path, params={"limit": 1, "before": page["before"]}))
            found = page["turns"] + found
        return found

    assert await one_by_one(f"{url}/turns") == turns
    ok(await site.admin.post(f"{url}/archive"))
    assert await one_by_one(f"{url}/archive/turns") == turns


async def test_a_pinned_credential_is_sent_but_not_shown(site, model, shop):  # noqa: F811
    fields = {name: {"place": "field"} for name in ("api_key", "note", "shop", "token")}
    await shop.register(site, tools={"pay": {"method": "POST", "path": "/pay", "arguments": fields}})
    constants = {"api_key": "k-123", "note": TOKEN, "shop": "north"}
    pins = {"orders": {"pay": {name: {"constant": value} for name, value in constants.items()}}}
    agent = await site.agent(http_tools={"orders": ["pay"]}, pins=pins)
    await agent.ask(call("pay", token="gift-7"))
    [turn] = await site.turns(await latest_session(site))
    assert json.loads(shop.seen[0].body) == {**constants, "token": "gift-7"}
    shown = {"api_key": "[secret]", "note": "[secret]", "shop": "north", "token": "gift-7"}
    assert turn["calls"][0]["arguments"] == shown
    assert "north" not in json.dumps(model.exchanges[-1].body)


async def test_a_call_that_a_takeover_cuts_off_shows_its_pins_and_its_unknown_outcome(site, shop):  # noqa: F811
    shop.script = lambda request: asyncio.Event().wait()
    agent = await site.agent(http_tools=ALL, pins=PINS)
    receipt = await agent.send(call("refund"), user="42")
    await shop.until(lambda: shop.seen)
    session = await latest_session(site)
    assert told((await site.turns(session))[0]) == [("refund", {"customer": 42}, None, False)]
    ok(await site.admin.post(f"/api/sessions/{session}/takeover", json={}))
    [turn] = await site.turns(session)
    [cut_off] = turn["calls"]
    assert (turn["message_id"], cut_off["error"], cut_off["unknown"]) == (receipt["id"], True, True)


async def test_calls_that_share_an_id_stay_apart_and_go_with_the_reply_that_they_led_to(site, model, shop):  # noqa: F811
    async def script(exchange):
        if (order := len(exchange.texts("tool"))) == 2:
            return await exchange.fail(401)
        function = {"name": "cancel", "arguments": json.dumps({"order": str(order)})}
        await exchange.delta(tool_calls=[{"index": 0, "id": "call_0", "type": "function", "function": function}])
        return await exchange.end("tool_calls")

    model.script = script
    agent = await site.agent(http_tools=ALL)
    await agent.post("Cancel both.")
    session = await latest_session(site)
    both = [("cancel", {"order": order}, f"DELETE /api/orders/{order}", False) for order in "01"]
    assert [told(turn) for turn in await site.turns(session)] == [both]
    model.script = calling
    ok(await site.admin.post(f"/api/sessions/{session}/answer-again"))
    assert [told(turn) for turn in await site.turns(session)] == [[], both]
