"""Which sessions a visitor's chat shows, and whose they become at a sign-in."""

import asyncio
import secrets

import pytest

from tests.people import contact, visitor_asks
from tests.site import ok, refused
from tests.visitors import PIXEL, SECRET, Visitor, delivery, identity, staff_say, widget

pytestmark = pytest.mark.both_stores


@pytest.fixture
async def channel(site):
    await site.publish(attributes={"plan": {}, "size": {}})
    return await widget(site, identity_secret=SECRET)


@pytest.fixture
def token():
    return secrets.token_hex(24)


async def said(visitor):
    return [m["text"] for m in await visitor.history() if m["role"] in ("user", "staff")]


async def session_of(visitor):
    return ok(await visitor.http.get("/messages"))["session"]


async def see_all(visitor):
    ok(await visitor.http.post("/seen", json={"ids": [message["id"] for message in await visitor.history()]}))


async def sign_in(user, token):
    return await user.http.post("/sign-in", json={"visitor": token})


async def test_an_answer_in_a_closed_session_joins_the_chat_and_gets_the_reply(site, channel):
    visitor, stranger = Visitor(site, channel), Visitor(site, channel)
    await visitor_asks(visitor, "old")
    old = await session_of(visitor)
    ok(await visitor.http.post("/new"))
    file = ok(await visitor.http.post("/files?name=a.png", content=PIXEL))
    reply = await visitor.ask("new", attachments=[file["id"]])
    before = ok(await visitor.http.get("/messages"))["elsewhere"]
    assert ok(await visitor.http.get("/elsewhere"))["elsewhere"] == before

    answer = await staff_say(site, old, "Answer")
    assert ok(await visitor.http.get("/elsewhere"))["elsewhere"] != before
    assert await asyncio.gather(*(said(visitor) for _ in range(4))) == [["old", "new", "Answer"]] * 4
    ok(await stranger.http.post("/seen", json={"ids": [answer.rpartition("/")[2]]}))
    assert await delivery(site, answer) == "unseen"
    await see_all(visitor)
    ok(await visitor.http.post("/seen", json={"ids": [(await visitor.history())[0]["id"]]}))
    assert await delivery(site, answer) == "seen"
    accepted = ok(await visitor.post("reply"))
    assert (accepted["session"], accepted["receipt"]["status"]) == (old, "with_staff")
    assert (await visitor.http.get(f"/files/{file['id']}")).content == PIXEL
    ok(await visitor.http.put(f"/ratings/{reply['id']}", json={"rating": "up"}))

    paged, query = [], {"limit": 2}
    while True:
        page = ok(await visitor.http.get("/messages", params=query))
        paged, query = page["messages"] + paged, {"limit": 2, "before": page["before"]}
        if not page["before"]:
            break
    assert paged == await visitor.history()

    ok(await site.admin.post(f"/api/sessions/{old}/handback"))
    ok(await visitor.http.post("/new"))
    assert await visitor.history() == []


async def test_an_archive_comes_back_only_for_an_answer_that_was_not_seen(site, channel, token):
    visitor = Visitor(site, channel, token)

    async def archive():
        ok(await site.admin.post(f"/api/sessions/{visitor.session}/handback"))
        ok(await site.admin.post(f"/api/sessions/{visitor.session}/archive"))
        return ok(await site.client().post("/widget/site/expected", json={"tokens": [token]}))["answer"]

    await visitor.ask("old")
    await staff_say(site, visitor.session, "Answer")
    assert await archive()
    assert await said(visitor) == ["old", "Answer"]
    await see_all(visitor)
    assert not await archive()
    assert await visitor.history() == await site.sessions() == []


async def test_a_sign_in_joins_both_chats_and_leaves_the_anonymous_token_nothing(site, model, channel, token):
    ada, anonymous = Visitor(site, channel, identity("ada", name="Ada")), Visitor(site, channel, token)
    await ada.ask("last week")
    await anonymous.ask("today")
    hers, former = [await contact(site, session=each.session) for each in (ada, anonymous)]
    ok(await site.admin.put(f"/api/contacts/{hers['id']}/attributes", json={"plan": "free"}))
    ok(await site.admin.put(f"/api/contacts/{former['id']}/attributes", json={"plan": "gold", "size": "54"}))
    refused(await sign_in(Visitor(site, channel), token), 403, "forbidden")
    refused(await sign_in(Visitor(site, channel, identity("bob")), identity("ada")), 403, "forbidden")

    for answer in await asyncio.gather(sign_in(ada, token), sign_in(ada, token)):
        ok(answer)
    assert await said(ada) == ["last week", "today"]
    await visitor_asks(ada, "and now")
    assert "today" in str(model.exchanges[-1].messages)
    assert [(each["user_id"], each["user_name"]) for each in await site.sessions()] == [("ada", "Ada")] * 2
    known = ok(await site.admin.get(f"/api/contacts/{hers['id']}"))
    assert {name: each["value"] for name, each in known["attributes"].items()} == {"plan": "free", "size": "54"}
    assert [each["user_id"] for each in known["identities"]] == ["ada"]

    bob = Visitor(site, channel, identity("bob"))
    ok(await sign_in(bob, token))
    assert await anonymous.history() == await bob.history() == []
    await anonymous.ask("someone else")
    assert (await contact(site, session=anonymous.session))["id"] != hers["id"]


async def test_a_sign_in_does_not_take_a_user_from_the_staff_or_a_chat_from_another_customer(site, channel, token):
    ada, anonymous = Visitor(site, channel, identity("ada")), Visitor(site, channel, token)
    await ada.ask("help")
    await staff_say(site, ada.session, "Here")
    await see_all(ada)
    await anonymous.ask("I am Ada")
    hers, former = [(await contact(site, session=each.session))["id"] for each in (ada, anonymous)]
    await site.app.engine.contacts.link(hers, former)

    bob = Visitor(site, channel, identity("bob"))
    ok(await sign_in(bob, token))
    assert await bob.history() == []
    ok(await sign_in(ada, token))
    assert (await said(ada), await session_of(ada)) == (["help", "Here", "I am Ada"], ada.session)
