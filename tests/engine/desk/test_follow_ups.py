"""What a contact writes while a follow-up is open, or after the staff have answered."""

import base64

import pytest

from engine.desk import addresses
from engine.messages.notices import notice
from tests.accounts import member
from tests.engine.desk.test_handoff import FETCH, notices
from tests.people import call, desk, latest_session, time_passes
from tests.router.alerts.test_alerts import Webhook
from tests.site import ok

pytestmark = pytest.mark.usefixtures("obedient_model")

SMOKE = call("hand_off", note="The battery is smoking")


async def follow_up(site):
    [only] = (await desk(site))["follow_ups"]
    return only


async def nobody_comes(site):
    agent = await site.agent(handoff={})
    ok(await agent.post(FETCH))
    await time_passes(site)
    return agent


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("Please cancel order 0012345678", None),
        ("My order number is 0012345678", None),
        ("I will call about order 0012345678", None),
        ("Meine Bestellnummer ist 0012 345 678", None),
        ("DE89 3704 0044 0532 0130 00", None),
        ("01-02-2027", None),
        ("0171 2345678", "0171 2345678"),
        ("Order 0012345678, call me back on 01712345678", "01712345678"),
        ("Sie erreichen mich unter 030/1234567", "030/1234567"),
        ("It's ada@example.com or +44 20 7946 0958.", "ada@example.com, +44 20 7946 0958"),
    ],
)
def test_digits_are_a_phone_number_only_where_the_message_shows_it(message, address):
    found = addresses.find(message)
    assert (found and found.text) == address


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("It came from noreply@example.net", None),
        ("The email from noreply@example.net never came", None),
        ("noreply@example.net sent me a bill", None),
        ("They rang from +44 20 7946 0958", None),
        ("Sorry, it's ada@example.com", "ada@example.com"),
        ("It came from noreply@example.net. My email address is ada@example.com", "ada@example.com"),
        ("Meine E-Mail-Adresse lautet ada@example.com", "ada@example.com"),
    ],
)
def test_an_address_in_a_sentence_is_the_writers_only_where_the_sentence_says_so(message, offered):
    found = addresses.find(message)
    assert (found.text if found.is_offered else None) == offered


@pytest.mark.both_stores
async def test_no_message_is_swallowed_on_a_guess_and_no_later_address_is_ignored(site):
    agent = await nobody_comes(site)
    for text, reach_at, confirmed in (
        ("Please cancel order 0012345678", None, 0),
        ("01712345678", "01712345678", 0),
        ("+49 171 2345679", "+49 171 2345679", 1),
        ("0099887766", "+49 171 2345679", 1),
        ("It came from noreply@example.net", "+49 171 2345679", 1),
        ("Cancel it and write to me at ada@example.com", "ada@example.com", 1),
        ("ada@example.org", "ada@example.org", 2),  # The agent may have asked for it.
    ):
        assert (await agent.ask(text)).endswith(text)
        assert (await follow_up(site))["reach_at"] == reach_at
        assert (await notices(site)).count(notice("address_saved", "en")) == confirmed
    others = ["01712345678", "0099887766", "noreply@example.net", "+49 171 2345679", "ada@example.com"]
    assert (await follow_up(site))["summary"].split("\nAlso gave: ")[1:] == others


@pytest.mark.parametrize(
    "message",
    [
        {"text": "Cancel my order. ada@example.com"},
        {"text": "0012345678"},
        {"text": "ada@example.com", "attachments": [{"name": "a.txt", "data": base64.b64encode(b"Hi").decode()}]},
    ],
)
async def test_even_right_after_the_question_only_a_plain_address_starts_no_turn(site, message):
    agent = await nobody_comes(site)
    assert ok(await agent.post(**message))["receipt"]["status"] == "answered"
    assert (await follow_up(site))["reach_at"]


@pytest.mark.parametrize("hours", [None, {}], ids=["within hours", "outside hours"])
@pytest.mark.parametrize("first", ["nobody_came", "outside_hours", "failed"])
async def test_a_second_handoff_alerts_and_stands_first_on_the_open_follow_up(site, model, first, hours):
    agent, script = await site.agent(handoff={"hours": {} if first == "outside_hours" else None}), model.script
    if first == "failed":
        model.script = lambda exchange: exchange.fail(401)
    async with Webhook() as hook:
        await hook.target(site, kinds=["follow_up"])
        for session in ("s", "another"):
            await agent.post(FETCH, session)
        await time_passes(site)
        old, other = sorted((await desk(site))["follow_ups"], key=lambda each: each["opened_in"])
        for each in (old, other):
            ok(await site.admin.put(f"/api/key-events/{each['id']}", json={"status": "pending"}))
        await hook.all_so_far(site)
        hook.posts.clear()

        model.script = script
        await site.publish(handoff={"hours": hours, "instructions": "Another version."})
        ok(await agent.post(SMOKE))
        assert len((await desk(site))["sessions"]) == (hours is None)
        await time_passes(site)
        [alert] = await hook.all_so_far(site)
    new, _ = (await desk(site))["follow_ups"]
    assert (alert["session_id"], new["id"], new["status"]) == (old["opened_in"], old["id"], "open")
    assert new["summary"].endswith(f"The battery is smoking\n{old['summary']}")
    assert new["reason"] == ("nobody_came" if hours is None else "outside_hours")


async def test_a_closing_thanks_needs_no_answer_and_anything_more_does(site):
    agent, kim = await site.agent(handoff={}), await member(site, "staff", "kim")
    await agent.ask("hello")
    answer = f"/api/sessions/{await latest_session(site)}/messages"
    for staff, said, needs_answer in (
        ("Refunded.", ["Thanks, but where is my bike"], True),
        ("Refunded.", ["Thanks for nothing"], True),
        ("Refunded.", ["ok?"], True),
        ("Refunded.", ["Thanks", "😡"], True),
        ("Refunded.", ["It is broken", "Thanks"], True),
        ("Shall I cancel it?", ["Ok, thanks"], True),
        ("Anything else?", ["No, thank you."], False),
        ("Erstattet.", ["Vielen Dank für Ihre Hilfe! 👍🏽"], False),
        ("Refunded.", ["Great, thanks Kim!", "Bye"], False),
    ):
        ok(await kim.post(answer, json={"text": staff}))
        for text in said:
            ok(await agent.post(text))
        assert ((await desk(site))["sessions"][0]["handoff"]["deadline"] is not None) == needs_answer, said
    async with Webhook() as hook:
        await hook.target(site)
        await time_passes(site)
        assert (await hook.all_so_far(site), await notices(site), (await desk(site))["follow_ups"]) == ([], [], [])


async def test_without_handoff_a_lapsed_claim_promises_the_contact_nothing(site):
    await (await site.agent()).ask("hello")
    ok(await site.admin.post(f"/api/sessions/{await latest_session(site)}/takeover"))
    await time_passes(site)
    assert (await notices(site))[1:] == [notice("still_waiting", "en")]
    assert (await follow_up(site))["reason"] == "nobody_came"
