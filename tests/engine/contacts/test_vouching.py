"""With the right `desk` alone, nobody can have a pinned tool run as a customer of their choice."""

import pytest
from playwright.async_api import expect

from engine.contacts import attributes
from tests.accounts import member, with_token
from tests.people import call, contact, latest_session, visitor_asks
from tests.router.web.console.pages import button, dialog, field, shows, signed_in
from tests.site import ok, refused
from tests.standins.shop_api import ShopApi
from tests.visitors import Visitor, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

TOOLS = {"http_tools": {"orders": ["get_order"]}, "attributes": {"number": {}, "plan": {}}}
PINNED = {**TOOLS, "pins": {"orders": {"get_order": {"customer": {"verified": "attributes.number"}}}}}
LOOK = call("get_order", order="7")


@pytest.fixture(autouse=True)
async def shop(site):
    async with ShopApi() as server:
        await server.register(site)
        yield server


@pytest.fixture
async def staff(site):
    return await member(site, "staff")


async def latest_contact(site):
    return (await contact(site, session=await latest_session(site)))["id"]


async def test_a_question_of_the_team_is_never_a_customers(site, staff, shop):
    await site.publish(**PINNED)
    question = {"text": LOOK, "conversation": "mine"}
    ok(await staff.post("/api/agents/shop/ask", json=question))
    own = await latest_contact(site)
    refused(await staff.put(f"/api/contacts/{own}/attributes", json={"number": "43"}), 403, "forbidden")
    await site.app.engine.store.write(attributes.write, own, {"number": "43"}, "staff")  # As release 0.1.0 let them.
    assert "no such tool" in ok(await staff.post("/api/agents/shop/ask", json=question))["reply"]["text"]
    assert not shop.seen


@pytest.mark.both_stores
async def test_a_pinned_attribute_needs_the_right_to_edit_even_if_it_is_pinned_later(site, staff, shop):
    await site.publish(**TOOLS)
    visitor, editor = Visitor(site, await widget(site)), await member(site, "editor")
    await visitor_asks(visitor, "hello")
    route = f"/api/contacts/{await latest_contact(site)}/attributes"
    ok(await staff.put(route, json={"number": "43"}))
    await site.publish(**PINNED)
    await site.save(**TOOLS)
    assert "no such tool" in await visitor_asks(visitor, LOOK)

    for caller, value in ((staff, "44"), (staff, None), (await with_token(site, editor, "desk"), "44")):
        assert "'edit'" in refused(await caller.put(route, json={"number": value}), 403, "forbidden")
    assert ok(await staff.get("/api/attributes"))["pinned"] == ["number"]
    assert ok(await staff.put(route, json={"plan": "gold"}))["attributes"]["plan"]["verified"]
    assert not shop.seen

    ok(await editor.put(route, json={"number": "43"}))
    assert await visitor_asks(visitor, LOOK) == "GET /api/customers/43/orders/7"


async def test_an_editor_is_told_of_a_value_that_fills_no_pin_and_can_vouch_for_it(site, staff, browser):
    agent = await site.agent(**TOOLS)
    await agent.ask("hello", user="ada")
    ada = await latest_contact(site)
    ok(await staff.put(f"/api/contacts/{ada}/attributes", json={"number": "43"}))
    await site.publish(**PINNED)
    page = await signed_in(browser, site, "editor", f"/contacts/{ada}")
    await button(page, "Edit attributes").click()
    await shows(dialog(page), "No tool uses this value")
    await field(page, "Number").clear()
    await field(page, "Number").fill("43")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()
    assert ok(await staff.get(f"/api/contacts/{ada}"))["attributes"]["number"]["source"] == "staff"


async def test_linking_and_inviting_need_the_right_to_edit(site, staff):
    agent = await site.agent(**PINNED)
    ok(await agent.http.put("/v1/users/ada/attributes", json={"number": "43"}))
    await visitor_asks(Visitor(site, await widget(site)), "hello")
    own, ada = await latest_contact(site), (await contact(site, channel="@api", agent="shop", user_id="ada"))["id"]
    refused(await staff.post(f"/api/contacts/{ada}/invitation"), 403, "forbidden")
    for one, other in ((own, ada), (ada, own)):
        refused(await staff.post(f"/api/contacts/{one}/link", json={"contact": other}), 403, "forbidden")

    ok(await site.admin.put(f"/api/contacts/{own}/attributes", json={"number": None}))
    await site.app.engine.store.write(attributes.write, own, {"number": "44"}, "desk")
    linked = ok(await (await member(site, "editor")).post(f"/api/contacts/{own}/link", json={"contact": ada}))
    assert linked["attributes"]["number"]["value"] == "43"
