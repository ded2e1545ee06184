"""More messages than the server may run turns for."""

import pytest

from tests.site import ok, refused
from tests.visitors import Visitor, widget


@pytest.fixture
def settings(settings):
    return {**settings, "max_turns": 2}


async def test_a_busy_agent_is_refused_and_a_quiet_one_goes_first(site, model):
    busy, quiet = await site.agent("busy"), await site.agent("quiet")
    model.hold()
    receipts = {str(n): await busy.send(f"busy {n}", str(n)) for n in range(4)}
    running = [await model.next(), await model.next()]
    response = await busy.post("one too many", "4")
    refused(response, 503, "overloaded")
    assert (response.headers["Retry-After"], len(await site.sessions("busy"))) == ("2", 4)
    await quiet.send("quiet")

    order = []
    for _ in range(3):
        assert len(model.exchanges) == 2 + len(order)
        await running.pop(0).reply("Done.")
        running.append(await model.next())
        order += running[-1].new_input
    assert order == ["quiet", "busy 2", "busy 3"]
    for step in running:
        await step.reply("Done.")
    assert {(await busy.final(receipt, session))["status"] for session, receipt in receipts.items()} == {"answered"}
    await busy.send("room again", "4")


async def test_a_visitor_is_refused_like_any_other_sender(site, model):
    await site.agent("shop")
    channel = await widget(site)
    model.hold()
    for _ in range(4):
        ok(await Visitor(site, channel).post("Hello"))
    refused(await Visitor(site, channel).post("One too many"), 503, "overloaded")
    assert len(await site.sessions("shop")) == 4


async def test_a_turn_that_waits_for_a_slot_can_be_stopped(site, model):
    agent = await site.agent()
    model.hold()
    receipts = [await agent.send("hi", str(n)) for n in range(4)]
    await agent.stop("2")
    assert (await agent.final(receipts[2], "2"))["status"] == "stopped"
    await (await model.next()).reply("Done.")
    await model.next(), await model.next()
    assert site.app.engine.runner.slots.running == 2
