"""The agent fetches a person; the staff claim, answer and hand back; and when nobody can, a follow-up stays."""

import asyncio
import time
from datetime import datetime

import pytest

from engine.agents.handoff_settings import HandoffSettings
from engine.messages.notices import notice
from tests.accounts import member
from tests.people import call, desk, latest_session, on_desk, time_passes, visitor_asks
from tests.site import Site, ok, refused
from tests.visitors import Visitor, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

FETCH = call("hand_off", note="Wants a refund")
PROMISE = f"{notice('follow_up', 'en')} {notice('leave_address', 'en')}"


async def notices(site):
    return [m["text"] for m in await site.messages(await latest_session(site)) if m["role"] == "notice"]


async def counts(site):
    found = ok(await site.admin.get("/api/handoffs"))["counts"]
    return [(c["agent"], c["version"], c["channel"], c["reason"], c["outcome"], c["handoffs"]) for c in found]


@pytest.mark.both_stores
async def test_the_tool_ends_the_turn_one_person_answers_and_the_model_learns_what_was_said(site, model):
    agent = await site.agent(handoff={})
    staff = {"Kim": await member(site, "staff", "kim"), "Lee": await member(site, "staff", "lee")}
    result = ok(await agent.post(FETCH, user="ada"))
    assert (result["receipt"]["status"], result["reply"], len(model.exchanges)) == ("with_staff", None, 1)
    [waiting] = (await desk(site))["sessions"]
    assert (waiting["user_id"], waiting["last_text"], waiting["handoff"]["holder"]) == ("ada", FETCH, None)
    path = f"/api/sessions/{waiting['id']}"

    answers = await asyncio.gather(*(each.post(f"{path}/messages", json={"text": "Hi"}) for each in staff.values()))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    first, second = staff.pop((await desk(site))["sessions"][0]["handoff"]["holder"]), staff.popitem()[1]
    for action in ("takeover", "handback", "resolve", "release"):
        assert "has claimed" in refused(await second.post(f"{path}/{action}"), 409, "claimed")
    ok(await second.post(f"{path}/notes", json={"text": "Private remark"}))
    ok(await second.post(f"{path}/takeover", json={"force": True}))
    refused(await first.post(f"{path}/messages", json={"text": "Late"}), 409, "claimed")
    ok(await second.post(f"{path}/release"))
    assert (await desk(site))["sessions"][0]["handoff"]["deadline"] > time.time()
    ok(await first.post(f"{path}/messages", json={"text": "Refunded"}))
    ok(await first.post(f"{path}/resolve"))

    await agent.ask("thanks")
    assert model.exchanges[-1].texts("assistant")[-1].endswith("Refunded")
    assert "Private remark" not in str(model.exchanges[-1].body) + str(await site.messages(waiting["id"]))
    assert [note["text"] for note in ok(await first.get(f"{path}/desk"))["notes"]] == [
        "Wants a refund",
        "Private remark",
    ]
    assert await notices(site) == [notice("handed_over", "en"), notice("resolved", "en")]
    assert (await desk(site))["sessions"] == []
    assert await counts(site) == [("shop", 1, "@api", "agent", "resolved", 1)]
    assert ok(await site.admin.get("/api/handoffs"))["counts"][0]["day"] == time.time() // 86_400


@pytest.mark.both_stores
async def test_when_nobody_comes_the_contact_is_told_once_and_can_leave_an_address(site, model, settings, store_kind):
    agent = await site.agent(handoff={"wait_minutes": 0.001}, key_events={})
    ok(await agent.post(FETCH))
    await site.restart()
    if store_kind == "postgres":
        async with Site(model, **settings).running() as replica:
            await asyncio.gather(*(each.app.engine.deadlines.sweep() for each in (site, replica) * 3))
    [follow_up] = await on_desk(site, "follow_ups")
    assert (follow_up["reason"], follow_up["summary"][-14:]) == ("nobody_came", "Wants a refund")
    assert (await notices(site))[1:] == [f"{notice('nobody_came', 'en')} {PROMISE}"]

    assert ok(await agent.post("ada.o'neil@example.co.uk."))["receipt"]["status"] == "with_staff"
    assert (await notices(site))[-1] == notice("address_saved", "en")
    assert (await agent.ask("ada.o'neil@example.co.uk")).endswith(" | ada.o'neil@example.co.uk")
    assert await agent.ask("My order is 4711081523") == "You said: My order is 4711081523"
    assert "only they" in await agent.ask(call("update_key_event", id=follow_up["id"], status="resolved"))
    assert (await desk(site))["follow_ups"][0]["reach_at"] == "ada.o'neil@example.co.uk"

    ok(await site.admin.post(f"/api/sessions/{follow_up['opened_in']}/resolve"))
    assert (await desk(site))["follow_ups"] == []
    assert await counts(site) == [("shop", 1, "@api", "agent", "follow_up", 1)]


@pytest.mark.both_stores
async def test_a_claim_lapses_when_the_contact_gets_no_answer_and_they_are_told_once(site):
    agent, kim = await site.agent(handoff={}), await member(site, "staff", "kim")
    await agent.ask("hello")
    answer = f"/api/sessions/{await latest_session(site)}/messages"
    ok(await kim.post(answer, json={"text": "Kim here"}))
    await time_passes(site)
    assert (await desk(site))["sessions"][0]["handoff"]["holder"] == "Kim"

    ok(await agent.post("Are you still there?"))
    deadline = (await desk(site))["sessions"][0]["handoff"]["deadline"]
    ok(await agent.post("Hello?"))
    assert (await desk(site))["sessions"][0]["handoff"]["deadline"] == deadline
    await time_passes(site)
    assert (await desk(site))["sessions"][0]["handoff"]["holder"] is None

    ok(await kim.post(answer, json={"text": "Done"}))
    ok(await agent.post("It still does not work"))
    await time_passes(site)
    assert await notices(site) == [f"{notice('still_waiting', 'en')} {PROMISE}"]
    assert [each["reason"] for each in (await desk(site))["follow_ups"]] == ["nobody_came"]


@pytest.mark.parametrize("how", ["claimed", "released", "by the owner's token"])
@pytest.mark.parametrize("first", ["hello", FETCH], ids=["unasked", "asked"])
async def test_after_a_takeover_only_a_hand_back_lets_the_agent_speak(site, model, first, how):
    agent = await site.agent(handoff={})
    staff = site.admin if how == "by the owner's token" else await member(site, "staff")
    ok(await agent.post(first))
    path = f"/api/sessions/{await latest_session(site)}"
    ok(await staff.post(f"{path}/takeover"))
    if how == "released":
        ok(await staff.post(f"{path}/release"))
    for _ in range(3):
        await time_passes(site)
        assert ok(await agent.post("Anyone?"))["receipt"]["status"] == "with_staff"
    board = await desk(site)
    assert (len(board["sessions"]), len(board["follow_ups"]), len(model.exchanges)) == (1, 1, 1)
    assert (await notices(site))[1:] == [f"{notice('still_waiting', 'en')} {PROMISE}"]
    ok(await staff.post(f"{path}/handback"))
    assert (await agent.ask("Back?")).endswith("Back?")


async def test_outside_service_hours_the_reply_says_so_and_the_agent_stays(site):
    agent = await site.agent(handoff={"hours": {}})
    assert (await agent.ask(FETCH)).endswith(f"\n\n{notice('outside_hours', 'en')} {PROMISE}")
    await agent.ask(FETCH)
    assert await agent.ask("hello") == "You said: hello"
    ok(await agent.post("+49 (30) 1234-5678"))
    board = await desk(site)
    assert (board["sessions"], [each["reach_at"] for each in board["follow_ups"]]) == ([], ["+49 (30) 1234-5678"])
    assert await counts(site) == [("shop", 1, "@api", "outside_hours", "follow_up", 2)]


async def test_while_the_model_is_down_an_address_can_still_be_left(site, model, telegram):
    await site.publish(greeting=False, handoff={})
    await telegram.connect(site)
    model.script = lambda exchange: exchange.fail(401)
    for text, count in (("hello", 2), ("anyone?", 3), ("ada@example.com", 4)):
        await telegram.say(1, text)
        await telegram.read(1, count)
    failed = notice("failed", "en")
    assert telegram.texts(1) == [failed, PROMISE, failed, notice("address_saved", "en")]
    assert [(f["reason"], f["reach_at"]) for f in (await desk(site))["follow_ups"]] == [("failed", "ada@example.com")]


@pytest.mark.both_stores
async def test_past_the_budget_a_visitor_is_kept_for_the_staff_and_a_program_gets_its_error(site):
    await site.publish(handoff={})
    visitor = Visitor(site, await widget(site, daily_tokens=1))
    await visitor_asks(visitor, "one")
    for text in ("two", "three", "ada@example.com"):
        ok(await visitor.post(text))
    told = [notice("budget_spent", "en"), PROMISE, notice("address_saved", "en")]
    assert [m["text"] for m in await visitor.history()][2:] == ["two", *told[:2], "three", "ada@example.com", told[2]]
    assert (await desk(site))["follow_ups"][0]["reach_at"] == "ada@example.com"

    agent = await site.key(daily_tokens=1)
    await agent.ask("one")
    refused(await agent.post("two"), 429, "budget_spent")


@pytest.mark.parametrize(
    ("moment", "is_open"),
    [
        ("2027-03-26T08:00Z", True),  # Friday, 09:00 in winter.
        ("2027-03-26T07:59Z", False),
        ("2027-03-26T16:00Z", False),
        ("2027-03-27T00:30Z", True),  # Friday's night shift.
        ("2027-03-27T01:00Z", False),
        ("2027-04-02T07:00Z", True),  # 09:00 in summer.
        ("2027-04-09T10:00Z", False),  # The holiday, and its night.
        ("2027-04-09T23:00Z", False),
    ],
)
def test_service_hours_follow_the_local_clock(moment, is_open):
    settings = (
        '{"timezone": "Europe/Berlin", "hours": {"fri": ["9:00 - 17:00", "22:00-02:00"]}, "closed_on": ["2027-04-09"]}'
    )
    assert HandoffSettings.model_validate_json(settings).is_open(datetime.fromisoformat(moment).timestamp()) == is_open


@pytest.mark.parametrize(
    ("handoff", "cause"),
    [
        ({"timezone": "Berlin"}, "such as Europe/Berlin"),
        ({"timezone": "Europe"}, "such as Europe/Berlin"),
        ({"hours": {"mon": ["9am-5pm"]}}, "24-hour clock"),
        ({"hours": {"mon": ["09:00-25:00"]}}, "24-hour clock"),
    ],
)
async def test_wrong_service_hours_are_refused_with_the_cause(site, handoff, cause):
    response = await site.admin.put("/api/agents/shop/draft", json={"profile": "p", "persona": "", "handoff": handoff})
    assert cause in refused(response, 422, "invalid_request")


async def test_the_sessions_of_a_removed_account_wait_for_a_colleague(site):
    ok(await (await site.agent(handoff={})).post(FETCH, user="ada"))
    ok(await (await member(site, "staff", "kim")).post(f"/api/sessions/{await latest_session(site)}/takeover"))
    ok(await site.admin.delete(f"/api/accounts/{(await desk(site))['sessions'][0]['handoff']['holder_id']}"))
    [waiting] = (await desk(site))["sessions"]
    assert waiting["handoff"]["holder"] is None and waiting["handoff"]["deadline"] > time.time()


async def test_a_session_is_not_transferred_to_a_platform_that_has_no_staff(site):
    agent = await site.agent()
    await agent.ask("hello")
    takeover = f"/api/sessions/{await latest_session(site)}/takeover"
    refused(await site.admin.post(takeover, json={"transfer": True}), 409, "no_platform_staff")
    await agent.ask("Still there?")
