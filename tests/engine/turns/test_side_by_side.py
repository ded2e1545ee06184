"""A step's safe tool calls run side by side."""

import pytest

from tests.site import ok

SAFE = {"till": ["look"]}


@pytest.fixture
def calls(model):
    """The model makes these calls in one step, and then repeats the results."""
    planned = []

    async def script(exchange):
        if not exchange.new_input:
            return await exchange.reply(", ".join(exchange.texts("tool")))
        for order, tool in enumerate(planned, 1):
            await exchange.call(tool, {"order": order})
        return await exchange.end()

    model.script = script
    return planned


async def test_safe_calls_overlap_and_none_passes_one_that_acts(cashier, till, calls):
    agent = await cashier(safe_tools=SAFE)
    calls += ["look", "look", "look", "pay", "look"]
    till.hold()
    events = await agent.stream("Go")
    await till.has_runs(3)
    assert sorted(till.runs) == [("look", 1), ("look", 2), ("look", 3)]
    till.release()
    assert (await events.rest()).data["text"] == ", ".join(f"{tool} {n}: done" for n, tool in enumerate(calls, 1))
    assert till.runs[3:] == [("pay", 4), ("look", 5)]


async def test_the_limit_on_calls_holds_for_those_that_overlap(cashier, till, calls):
    agent = await cashier(safe_tools=SAFE, limits={"tool_calls": 2})
    calls += ["look"] * 4
    assert ok(await agent.post("Go"))["reply"]["ending"] == "limit"
    assert sorted(till.runs) == [("look", 1), ("look", 2)]


async def test_a_stop_ends_all_of_them_and_the_session_goes_on(cashier, till, calls):
    agent = await cashier(safe_tools=SAFE)
    calls += ["look"] * 3
    till.hold()
    events = await agent.stream("Go")
    await till.has_runs(3)
    await agent.stop()
    await events.rest()
    till.release()
    calls[1:] = []
    assert (await agent.ask("Again")).endswith("look 1: done")
