"""A visitor's presses, and how an action's outcome finds them."""

import json
import secrets

import pytest

from engine.messages.notices import CATALOGUE
from tests.accounts import member
from tests.actions import calling, draft, reach
from tests.site import ok, refused
from tests.visitors import SECRET, Visitor, days_pass, identity, share, widget

PROMPT = "Your call of"


@pytest.fixture
async def channel(site, till):
    await site.publish(**draft(confirm="Refund {amount} EUR?", approve={"argument": "amount", "above": 100}))
    return await widget(site, identity_secret=SECRET)


async def asked(site, visitor, amount, *earlier):
    """The question, as the visitor's history has it."""
    ok(await visitor.post(calling(amount=amount)))
    await reach(site, *earlier, "confirming")
    return (await visitor.history())[-1]


async def see_all(visitor):
    ok(await visitor.http.post("/seen", json={"ids": [message["id"] for message in await visitor.history()]}))


async def waiting_for_approval(site, visitor):
    """Gives the action, once the visitor has confirmed it and seen that it waits."""
    ok(await visitor.post("", choice=(await asked(site, visitor, 189))["choices"][0]["id"]))
    [action] = await reach(site, "approving")
    await see_all(visitor)
    return action


async def expects_answer(site, token):
    return ok(await site.client().post("/widget/site/expected", json={"tokens": [token]}))["answer"]


async def test_a_press_counts_once_and_only_the_team_gets_the_prompt(site, model, till, channel):
    visitor, stranger = Visitor(site, channel), Visitor(site, channel)
    events = await visitor.send(calling(amount=5))
    question = (await events.next("reply")).data
    yes, key = question["choices"][0]["id"], {"Idempotency-Key": "press"}
    model.script = lambda exchange: exchange.reply("It is on its way.")
    refused(await stranger.post("", choice=yes), 409, "choice_closed")
    refused(await visitor.post("No", choice=yes), 422, "invalid_request")

    first, again = [ok(await visitor.post("", key, choice=yes)) for _ in range(2)]
    assert first["receipt"]["id"] == again["receipt"]["id"]
    stale = await visitor.post("", choice=yes, language="de")
    assert (stale.status_code, stale.json()["error"]["message"]) == (409, CATALOGUE["choice_closed"]["de"])
    await reach(site, "done")
    assert till.amounts == [5]

    got = [await events.next()]
    while got[-1].name != "reply":
        got.append(await events.next())
    assert {"reply_id": question["id"], "pressed": yes} in [each.data for each in got]
    history = await visitor.history()
    assert [each["text"] for each in history[1:]] == ["Refund 5 EUR?", "Yes", "It is on its way."]
    assert not history[1].get("choices_open")
    assert PROMPT not in json.dumps([history, [each.data for each in got]])
    team = await site.admin.events("GET", f"/api/sessions/{visitor.session}/events", headers={"Last-Event-ID": "0"})
    assert (await team.next("prompt")).data["text"].startswith(PROMPT)


@pytest.mark.parametrize("written", [{"age": 600}, {"last_question": ""}, {"last_question": "rep_earlier"}])
async def test_a_yes_that_was_written_before_the_question_was_shown_confirms_nothing(site, till, channel, written):
    visitor = Visitor(site, channel)
    await asked(site, visitor, 5)
    ok(await visitor.post("Yes", **written))
    await reach(site, "confirming")
    assert (await visitor.history())[-1]["text"] == "You said: Yes"

    question = await asked(site, visitor, 6, "cancelled")
    ok(await visitor.post("yes", age=0.01, last_question=question["id"]))
    await reach(site, "cancelled", "done")
    assert till.amounts == [6]


@pytest.mark.both_stores
@pytest.mark.parametrize("told_by", ["reply", "notice", "failure"])
async def test_an_outcome_comes_after_days_and_new_conversation_until_it_is_seen(site, model, channel, told_by):
    visitor = Visitor(site, channel, token := secrets.token_hex(24))
    action = await waiting_for_approval(site, visitor)
    ok(await visitor.http.post("/new"))
    assert await visitor.history() == []
    await days_pass(site, 5)
    assert await expects_answer(site, token)

    if told_by == "notice":
        ok(await site.admin.post(f"/api/sessions/{action['session_id']}/takeover", json={}))
    if told_by == "failure":
        model.script = lambda exchange: exchange.fail(401)
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
    await reach(site, "done")
    ok(await site.admin.post(f"/api/sessions/{action['session_id']}/resolve"))
    await days_pass(site, 5)
    ok(await site.admin.post(f"/api/sessions/{action['session_id']}/archive"))
    assert await expects_answer(site, token)
    unseen = " ".join(each["text"] for each in await visitor.history() if not each.get("seen"))
    assert ("R-1" if told_by == "reply" else CATALOGUE["action_done"]["en"]) in unseen
    await see_all(visitor)
    await days_pass(site, 5)
    assert not await expects_answer(site, token)


async def test_an_outcome_follows_a_visitor_who_has_signed_in(site, channel):
    guest, user = Visitor(site, channel, token := secrets.token_hex(24)), Visitor(site, channel, identity("ada"))
    action = await waiting_for_approval(site, guest)
    ok(await guest.http.post("/new"))
    ok(await user.http.post("/sign-in", json={"visitor": token}))
    assert await user.history() == []
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
    await reach(site, "done")
    assert "R-1" in (await user.history())[-1]["text"]
    assert await guest.history() == []


async def test_pages_load_pictures_only_from_the_hosts_that_their_agents_allow(site, bundles):
    async def sources(url, client=None):
        policy = (await (client or site.client()).get(url)).headers["Content-Security-Policy"]
        return next(rule for rule in policy.split("; ") if rule.startswith("img-src")).split()[4:]

    await site.publish("other", options={"picture_hosts": ["other.example"]})
    await site.publish()
    pages = [(await share(site))["url"], f"/widget/{(await widget(site))['name']}", "/"]
    await site.save(options={"picture_hosts": ["*.shop.example"]})
    assert [await sources(url) for url in pages] == [[], [], ["other.example:*"]]
    assert await sources("/", await member(site, "editor")) == ["other.example:*", "*.shop.example:*"]
    await site.publish(options={"picture_hosts": ["*.shop.example"]})
    assert [await sources(url) for url in pages[:2]] == [["*.shop.example:*"]] * 2
