"""Key events, which outlast a session, and one contact across channels."""

import asyncio
import json
import re

import pytest
from sqlalchemy import update

from engine.messages.notices import notice
from engine.store.tables.contacts import link_codes
from tests.people import call, contact, visitor_asks
from tests.site import ok, refused
from tests.standins.telegram import BOT
from tests.visitors import SECRET, Visitor, identity, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

OPEN = call("open_key_event", type="complaint", summary="The kettle leaks")
LINKED, NOT_LINKED = notice("linked", "en"), notice("link_refused", "en")


@pytest.fixture
async def shop(site, telegram):
    """The widget of an agent that is on Telegram too."""
    attributes = {"nickname": {"access": "write"}}
    await site.publish(greeting=False, key_events={}, attributes=attributes, persona="Hi {{attributes.nickname}}.")
    await telegram.connect(site)
    return await widget(site, identity_secret=SECRET)


async def invitation(visitor):
    return ok(await visitor.http.post("/invitation"))


async def answer(telegram, chat, text):
    count = len(telegram.texts(chat))
    await telegram.say(chat, text)
    return (await telegram.read(chat, count + 1))[-1]


@pytest.mark.both_stores
async def test_a_key_event_from_telegram_is_known_in_the_widget_for_the_linked_contact_alone(
    site, shop, telegram, model
):
    async def knows(visitor):
        await visitor_asks(visitor, "hello")
        return "kettle" in json.dumps(model.exchanges[-1].body)

    ada = Visitor(site, shop, identity("ada"))
    event_id = (await answer(telegram, 7, OPEN)).removeprefix("Opened as ").rstrip(".")
    assert not await knows(ada)
    invited = await invitation(ada)
    assert invited["ways"] == [
        {
            "channel": "line",
            "kind": "telegram",
            "url": f"https://t.me/{BOT['username'].lower()}?start={invited['code']}",
        }
    ]
    assert await answer(telegram, 7, f"/start {invited['code']}") == LINKED
    assert await knows(ada)

    other_site = await widget(site, "other", identity_secret=SECRET)
    for stranger in (
        Visitor(site, shop),
        Visitor(site, shop, identity("7")),
        Visitor(site, other_site, identity("ada")),
    ):
        assert not await knows(stranger)
    assert "no key event" in await visitor_asks(stranger, call("update_key_event", id=event_id, status="resolved"))
    await (await site.key()).ask("hello", user="ada")
    assert "kettle" not in model.exchanges[-1].told

    assert await visitor_asks(ada, call("update_key_event", id=event_id, status="resolved")) == "Updated."
    await answer(telegram, 7, "hello")
    assert "kettle" not in model.exchanges[-1].told


async def test_in_a_group_no_attribute_or_key_event_reaches_the_model(site, shop, telegram, model):
    await answer(telegram, 7, OPEN)
    await answer(telegram, 7, call("set_attributes", nickname="Sunshine"))
    await answer(telegram, -7, f"@{BOT['username']} hello")  # The same person.
    request = model.exchanges[-1]
    assert request.told.startswith("Hi .")
    assert not request.tools
    assert not [word for word in ("kettle", "Sunshine", "nickname") if word in json.dumps(request.body)]
    await answer(telegram, 7, "hello")
    assert all(word in model.exchanges[-1].told for word in ("kettle", "Sunshine"))


@pytest.mark.both_stores
async def test_a_link_works_once_for_a_while_in_private_and_never_joins_two_accounts(site, shop, telegram, model):
    ada, eve = Visitor(site, shop, identity("ada")), Visitor(site, shop, identity("eve"))
    refused(await Visitor(site, shop).http.post("/invitation"), 403, "forbidden")

    start = f"/start {(await invitation(ada))['code']}"
    assert [await answer(telegram, chat, start) for chat in (-1, 1)] == [NOT_LINKED] * 2
    start = f"/start {(await invitation(ada))['code']}"
    await site.app.engine.store.write(lambda conn: conn.execute(update(link_codes).values(expires_at=0)))
    assert await answer(telegram, 1, start) == NOT_LINKED

    start = f"/start {(await invitation(ada))['code']}"
    answers = await asyncio.gather(*(answer(telegram, chat, start) for chat in (2, 3, 4)))
    assert sorted(answers) == sorted([LINKED, NOT_LINKED, NOT_LINKED])
    assert await answer(telegram, 2 + answers.index(LINKED), f"/start {(await invitation(eve))['code']}") == NOT_LINKED
    assert not model.exchanges


async def test_a_slack_user_links_to_a_user_of_the_open_api(site, slack, model):
    agent = await site.agent(greeting=False, attributes={"plan": {}})
    await slack.connect(site)
    ok(await agent.http.put("/v1/users/ada/attributes", json={"plan": "gold"}))
    [way] = ok(await agent.http.post("/v1/users/ada/invitation"))["ways"]
    assert await answer(slack, 1, f"`{way['message']}`") == LINKED
    await answer(slack, 1, "hello")
    assert 'plan = "gold" (verified)' in model.exchanges[-1].told


@pytest.mark.both_stores
async def test_staff_link_two_contacts_edit_their_key_events_and_part_them_again(site, shop, telegram, model):
    await answer(telegram, 7, OPEN)
    await answer(telegram, 7, call("set_attributes", nickname="Own word"))
    ada, chat = await contact(site, channel="site", user_id="ada"), await contact(site, channel="line", user_id="7")
    path = f"/api/contacts/{ada['id']}"
    ok(await site.admin.put(f"{path}/attributes", json={"nickname": "Vouched"}))
    linked = ok(await site.admin.post(f"{path}/link", json={"contact": chat["id"]}))
    assert (linked["name"], linked["attributes"]["nickname"]["value"]) == ("Ada", "Vouched")
    refused(await site.admin.get(f"/api/contacts/{chat['id']}"), 404, "not_found")
    for words in ("vouch", "ADA", "7"):
        assert [c["id"] for c in ok(await site.admin.get("/api/contacts", params={"q": words}))["contacts"]] == [
            ada["id"]
        ]

    ok(await site.admin.put(f"/api/key-events/{linked['key_events'][0]['id']}", json={"priority": "urgent"}))
    ok(await site.admin.post(f"{path}/key-events", json={"agent": "shop", "type": "refund", "summary": "Promised"}))
    await answer(telegram, 7, "hello")
    assert all(word in model.exchanges[-1].told for word in ("urgent", "Promised"))

    parted = ok(await site.admin.post(f"{path}/unlink", json=chat["identities"][0]))
    assert ([e["summary"] for e in parted["key_events"]], parted["attributes"]) == (["The kettle leaks"], {})
    await answer(telegram, 7, "hello")
    assert "Promised" not in model.exchanges[-1].told


@pytest.mark.both_stores
async def test_an_unlinked_identity_takes_the_key_events_of_its_archived_sessions_along(site, model):
    agent = await site.agent(key_events={})
    await agent.ask(OPEN, "a", user="ada")
    await agent.ask(call("open_key_event", type="refund", summary="Of Bob"), "b", user="bob")
    ada, bob = [await contact(site, channel="@api", agent="shop", user_id=user) for user in ("ada", "bob")]
    path = f"/api/contacts/{ada['id']}"
    ok(await site.admin.post(f"{path}/link", json={"contact": bob["id"]}))
    for session in await site.sessions():
        ok(await site.admin.post(f"/api/sessions/{session['id']}/archive"))
    parted = ok(await site.admin.post(f"{path}/unlink", json=bob["identities"][0]))
    assert [each["summary"] for each in parted["key_events"]] == ["Of Bob"]


@pytest.mark.both_stores
async def test_sessions_that_begin_at_once_share_one_contact_and_a_key_event_is_not_opened_twice(site):
    agent = await site.agent(key_events={})
    await asyncio.gather(*(agent.ask(OPEN, f"s{number}", user="ada") for number in range(6)))
    assert len(ok(await site.admin.get("/api/contacts"))["contacts"]) == 1
    assert len(ok(await site.admin.get("/api/key-events"))["key_events"]) == 1


@pytest.mark.both_stores
async def test_the_agent_cannot_reword_the_teams_key_event_or_pass_its_own_off_as_theirs(site, model):
    agent = await site.agent(key_events={})
    await agent.ask(OPEN, user="ada")
    path = f"/api/contacts/{(await contact(site, channel='@api', agent='shop', user_id='ada'))['id']}"
    written = {"agent": "shop", "type": "refund", "summary": "Refused"}
    teams = ok(await site.admin.post(f"{path}/key-events", json=written))["id"]
    assert "only they can reword" in await agent.ask(call("update_key_event", id=teams, summary="Approved"))
    assert await agent.ask(call("update_key_event", id=teams, summary="Refused", priority="high")) == "Updated."
    await agent.ask("hello")
    told = map(json.loads, re.findall(r"Key event ({.*)", model.exchanges[-1].told))
    shown = list({each["id"]: each for each in told}.values())
    assert [(each["summary"], each["verified"]) for each in shown] == [("Refused", True), ("The kettle leaks", False)]

    own = f"/api/key-events/{shown[1]['id']}"
    assert not ok(await site.admin.put(own, json={"priority": "low"}))["verified"]
    assert ok(await site.admin.put(own, json={"summary": "It does leak"}))["verified"]
