"""An outcome reaches the history and the contact, whatever becomes of the turn that was to tell it."""

from itertools import pairwise

import pytest

from tests.actions import calling, draft, listed, obey, reach
from tests.people import desk, latest_session
from tests.site import ok
from tests.standins.messages import MessagesModel, blocks_of
from tests.standins.model import Model
from tests.standins.responses import ResponsesModel

DONE = "What you asked for has been carried out."
SMALL = {"argument": "amount", "above": 100}


async def approve(site):
    [action] = await listed(site, status="approving")
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))


async def failures(site):
    return ok(await site.admin.get("/api/failures"))["failures"]


@pytest.mark.parametrize(
    ("protocol", "stand_in", "items"),
    [
        ("chat_completions", Model, lambda asked: [asked.body["tools"], *asked.body["messages"]]),
        ("responses", ResponsesModel, lambda asked: [asked.sent["tools"], *asked.sent["input"]]),
        ("messages", MessagesModel, lambda asked: [each | {"cache_control": 0} for each in blocks_of(asked.sent)]),
    ],
)
async def test_each_request_begins_with_the_one_before(site, till, protocol, stand_in, items):
    async with stand_in() as model:
        model.script = obey
        await site.profile(base_url=model.base_url, protocol=protocol, api_key="sk-123456")
        agent = await site.agent(**draft(confirm=True, approve=SMALL), message_mode="APPEND")
        for text in (calling(amount=5), "Wait", calling(amount=6), "Yes", calling(amount=189), "Yes"):
            await agent.ask(text)
        await approve(site)
        await reach(site, "cancelled", "done", "done")
        await agent.ask(calling(amount=7))
        path = f"/api/sessions/{await latest_session(site)}"
        ok(await site.admin.post(f"{path}/takeover"))
        ok(await site.admin.post(f"{path}/handback", json={"instruction": "Say goodbye."}))
        await reach(site, "cancelled", "done", "done", "cancelled")
    requests = list(map(items, model.exchanges))
    assert len(requests) == 9 and "Say goodbye." in str(requests[-1]) and "R-2" in str(requests[-1])
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(requests))
    assert ok(await site.admin.get("/api/insight"))["total"]["merged_messages"] == 0


async def test_a_stop_ends_the_turn_and_not_the_confirmed_call_whose_outcome_follows_a_compaction(site, model, till):
    agent = await site.agent(**draft(confirm=True))
    await agent.ask("Hello")
    yes = ok(await agent.post(calling(amount=5)))["reply"]["choices"][0]["id"]
    model.script = lambda exchange: exchange.reply("They spoke.")
    assert ok(await site.admin.post(f"/api/sessions/{await latest_session(site)}/compact"))["compacted"]
    model.script = obey
    till.free.clear()
    receipt = await agent.send("", choice=yes)
    await till.until(lambda: till.calls)
    await agent.stop()
    assert (await agent.final(receipt))["status"] == "stopped"
    till.free.set()
    await reach(site, "done")
    assert "R-1" in (await agent.history())[-1]["text"]


async def test_a_spent_budget_stops_no_approved_call_and_a_notice_tells_the_outcome(site, model, till):
    await site.publish(**draft(approve=True))
    await (await site.key(daily_tokens=1)).ask(calling(amount=5))
    asked = len(model.exchanges)
    await approve(site)
    [action] = await reach(site, "done")
    assert ((await site.messages(action["session_id"]))[-1]["text"], len(model.exchanges)) == (DONE, asked)


async def test_a_result_that_the_provider_refuses_leaves_the_outcome_and_no_failure_on_the_desk(site, model, till):
    async def refusing(exchange):
        await (exchange.fail(400) if "R-1" in str(exchange.body) else obey(exchange))

    agent, model.script = await site.agent(**draft(confirm=True), handoff={}), refusing
    await agent.ask(calling(amount=5))
    assert (await agent.post("Yes")).status_code == 502
    assert (await site.messages(await latest_session(site)))[-1]["text"] == DONE
    assert not await failures(site) and not (await desk(site))["follow_ups"]
    await agent.ask("And?")
    assert 'refund with {"amount":5} has run.' in model.exchanges[-1].texts()[-2]


async def test_a_failed_message_outlasts_an_outcome_and_is_answered_again_without_stale_news(site, model, till):
    async def failing_after_the_call(exchange):
        await (obey(exchange) if exchange.new_input else exchange.fail(401))

    agent, model.script = await site.agent(**draft(approve=True)), failing_after_the_call
    assert (await agent.post(calling(amount=5))).status_code == 502
    ok(await site.admin.post(f"/api/actions/{(await listed(site))[0]['id']}/decline", json={}))
    [action] = await reach(site, "declined")
    assert len(await failures(site)) == 1
    model.script = lambda exchange: exchange.reply("Sorry for the wait.")
    ok(await site.admin.post(f"/api/sessions/{action['session_id']}/answer-again"))
    await reach(site, "declined")
    assert ((await agent.history())[-1]["text"], await failures(site)) == ("Sorry for the wait.", [])


async def test_a_model_that_answers_each_outcome_with_another_call_comes_to_an_end(site, model, till):
    agent = await site.agent(**draft(approve=SMALL), limits={"steps": 1, "tool_calls": 3})
    model.script = lambda exchange: exchange.reply_with_call("refund", {"amount": 0})
    await agent.ask("Hello")
    await reach(site, "done", "done", "done")
    await agent.ask("Go on")
    await reach(site, *["done"] * 6)
    assert len(till.calls) == 6


async def test_a_takeover_before_the_reply_still_says_that_the_staff_must_approve(site, model, till):
    agent = await site.agent(**draft(approve=True))
    model.hold()
    await agent.send(calling(amount=5))
    await obey(await model.next())
    await model.next()
    ok(await site.admin.post(f"/api/sessions/{(session := await latest_session(site))}/takeover"))
    assert "has to approve this first" in (await site.messages(session))[1]["text"]
