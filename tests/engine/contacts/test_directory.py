"""Searching the contacts."""

import pytest

from engine.contacts import identities
from engine.messages import Inbound, Origin
from tests.people import contact, latest_session, visitor_asks
from tests.site import ok, refused
from tests.visitors import Visitor, widget

pytestmark = pytest.mark.usefixtures("obedient_model")


@pytest.mark.parametrize("typed", ["özil", "ÖZIL", "mesut ö", "MESUT", "0%"])
async def test_a_name_is_found_in_any_case(site, typed):
    for name in ("Mesut Özil 10%", "Mia Berg 100"):
        await site.app.engine.store.write(identities.create, name)
    found = ok(await site.admin.get("/api/contacts", params={"q": typed}))["contacts"]
    assert [contact["name"] for contact in found] == ["Mesut Özil 10%"]


async def found(site, q, **query):
    await site.app.engine.indexer.catch_up()
    return ok(await site.admin.get("/api/contacts", params={"q": q, **query}))


@pytest.mark.both_stores
async def test_everyone_who_has_written_is_found_and_nothing_is_stored_by_looking(site):
    agent = await site.agent()
    for session, user, text in (("1", "ada", "Kiel"), ("2", "ada", "Kiel"), ("3", "ben", "Kiel"), ("4", None, "Kiel")):
        await agent.ask(f"I live in {text}", session, user=user)
    await agent.ask("Hello", "5", user="kiel-fan")
    archived = await latest_session(site)
    ok(await site.admin.post(f"/api/sessions/{archived}/archive"))
    for user, name, text in (("7", "Cem", "Kiel is nice"), ("8", "Dora", "Hello")):
        group = Inbound(key="room", text=text, user_id=user, user_name=name, is_group=True)
        await site.app.engine.receive(Origin("shop", "line", messages_per_minute=9), group)

    everyone = (await found(site, "kiel"))["contacts"]
    users = [[each["user_id"] for each in person["identities"]] for person in everyone]
    assert users == [["7"], [], ["ben"], ["ada"], ["kiel-fan"]]
    pages = [await found(site, "kiel", limit=1)]
    while "before" in pages[-1]:
        pages.append(await found(site, "kiel", limit=1, before=pages[-1]["before"]))
    assert [person for page in pages for person in page["contacts"]] == everyone

    described = [ok(await site.admin.get(f"/api/contacts/{person['id']}")) for person in everyone]
    assert [(len(each["sessions"]), len(each["archives"])) for each in described] == [
        (0, 0),
        (1, 0),
        (1, 0),
        (2, 0),
        (0, 1),
    ]
    assert (described[0]["name"], (await found(site, ""))["contacts"]) == ("Cem", [])
    for person in everyone:
        ok(await site.admin.delete(f"/api/contacts/{person['id']}"))
    [room] = await site.sessions()
    assert (await found(site, "kiel"))["contacts"] == ok(await site.admin.get("/api/archives"))["archives"] == []
    assert ok(await site.admin.get(f"/api/sessions/{room['id']}/desk"))["erased_messages"] == 1


async def test_an_id_on_the_wrong_channel_makes_no_contact_unless_that_is_asked_for(site):
    await site.publish()
    channel = await widget(site)
    await visitor_asks(Visitor(site, channel, "a" * 48), "Hello")
    [session] = await site.sessions()
    whom = {"channel": "@api", "agent": "shop", "user_id": session["user_id"]}
    assert channel["name"] in refused(await site.admin.post("/api/contacts", json=whom), 404, "unknown_person")
    typo = {**whom, "user_id": "nobody", "create": False}
    refused(await site.admin.post("/api/contacts", json=typo), 404, "unknown_person")
    visitor = await contact(site, channel=channel["name"], user_id=session["user_id"])
    assert (visitor["identities"][0]["verified"], len(visitor["sessions"])) == (False, 1)
    assert (await contact(site, **whom, create=True))["sessions"] == []


async def test_a_summary_that_has_changed_unread_is_not_replaced(site):
    await (await site.agent()).ask("Hello", user="ada")
    new = {"agent": "shop", "type": "repair", "summary": "A flat tyre"}
    event = ok(await site.admin.post(f"/api/contacts/{await latest_session(site)}/key-events", json=new))
    url, was = f"/api/key-events/{event['id']}", {"summary_was": "A flat tyre"}
    ok(await site.admin.put(url, json={"summary": "Two flat tyres", **was}))
    refused(await site.admin.put(url, json={"summary": "A flat rear tyre", **was}), 409, "changed_meanwhile")
