"""Tool calls in a turn: bad ones, the loop's limits, and outcomes that are unknown."""

import pytest
from sqlalchemy import select

from engine.store.tables.sessions import history
from engine.tools.toolbox import NOT_RUN, REPEAT_REFUSED, Tool, Toolbox
from tests.site import ok
from tests.standins.model import calling, echo
from tests.timing import LIMIT_SECONDS

UNKNOWN = "The outcome of this call is unknown"
PAUSED = "I had to pause"


@pytest.fixture(autouse=True)
def obedient(model):
    model.script = calling


async def test_a_bad_call_goes_back_to_the_model_as_an_error(cashier, till):
    agent = await cashier()
    assert "not a JSON object" in await agent.ask('pay {"order": ')
    assert "'order' is a required property" in await agent.ask("pay {}")
    assert "$.order" in await agent.ask('pay {"order": "one"}')
    assert "no such tool" in await agent.ask("wire.money {}")
    assert "warehouse is closed" in await agent.ask("stock_count {}")
    assert till.runs == []


def test_every_tool_gets_a_name_that_providers_accept():
    names = [("a.b", "one"), ("a/b", "two"), ("a/b", "two"), ("x" * 70, "one"), ("x" * 71, "one")]
    toolbox = Toolbox(Tool(name, "", {}, None, source=source) for name, source in names)
    assert list(toolbox.tools)[:2] == ["a_b", "two_a_b"]
    assert len(toolbox.tools) == 5 and max(map(len, toolbox.tools)) == 64


@pytest.mark.both_stores
async def test_a_long_result_is_stored_whole_and_shortened_for_the_model(site, cashier):
    seen = await (await cashier()).ask('export {"lines": 150000}')
    assert seen.startswith("line 0\n") and seen.endswith("line 149999") and "shortened" in seen and len(seen) < 25_000
    stored = await site.app.engine.store.read(lambda conn: conn.scalars(select(history.c.whole)).all())
    assert [whole["text"].count("\n") for whole in stored if whole] == [149_999]


async def test_a_reply_is_the_text_of_its_steps_and_appended_messages_follow_the_results(model, cashier, till):
    agent = await cashier(message_mode="APPEND")
    model.hold()
    till.hold()
    stream = await agent.stream("one")
    first = await model.next()
    await first.say("Let me look.")
    await first.call("look", {"order": 1})
    await first.reply_with_call("look", {"order": 2})
    await till.has_runs(1)
    joined = await agent.stream("two")
    till.release()
    second = await model.next()
    assert [message["role"] for message in second.messages[-4:]] == ["assistant", "tool", "tool", "user"]
    await second.reply("Both are fine.")
    for each in (stream, joined):
        assert (await each.rest()).data["text"] == each.text == "Let me look.\n\nBoth are fine."
    assert "activity" not in [event.name for event in stream.seen]


@pytest.mark.parametrize(
    ("limits", "tool", "runs", "cause"),
    [
        ({}, "look", 50, "25 steps"),
        ({"tool_calls": 3}, "look", 3, "3 tool calls"),
        ({}, "nothing", 0, "5 tool errors in a row"),
    ],
)
async def test_at_a_limit_the_turn_keeps_its_work_and_the_next_goes_on(
    site, model, cashier, till, limits, tool, runs, cause
):
    async def endless(exchange):
        await exchange.say("Working.")
        await exchange.call(tool, {"order": 1})
        await exchange.reply_with_call(tool, {"order": 2})

    model.script = endless
    agent = await cashier(limits=limits)
    result = ok(await agent.post("go"))
    assert (result["receipt"]["status"], result["reply"]["ending"]) == ("answered", "limit")
    assert result["reply"]["text"].startswith("Working.\n\nWorking.") and PAUSED in result["reply"]["text"]
    assert (await site.turns((await site.sessions())[0]["id"]))[0]["cause"] == cause
    model.script = echo
    assert await agent.ask("go on") == "You said: go on"
    assert sum("done" in text for text in model.exchanges[-1].texts("tool")) == len(till.runs) == runs


async def test_a_success_ends_a_run_of_errors(model, cashier):
    tools = ["nothing", "look", "nothing", "look"]
    model.script = lambda exchange: exchange.reply_with_call(tools.pop(), {"order": 1}) if tools else echo(exchange)
    assert PAUSED not in await (await cashier(limits={"tool_errors": 2})).ask("go")


async def test_the_time_limit_keeps_the_text_so_far(site, model, time_runs_out):
    model.script = lambda exchange: exchange.say("Slowly")
    stream = await (await site.agent(limits={"seconds": LIMIT_SECONDS})).stream("go")
    await stream.next("delta")
    await time_runs_out()
    assert (await stream.rest()).data["text"].startswith(f"Slowly\n\n{PAUSED}")
    assert (await site.turns((await site.sessions())[0]["id"]))[0]["cause"] == f"{LIMIT_SECONDS} seconds"


async def test_a_model_that_says_nothing_is_left_at_the_time_limit(site, model):
    model.hold()
    assert (await (await site.agent(limits={"seconds": 0.1})).ask("go")).startswith(PAUSED)
    assert (await site.turns((await site.sessions())[0]["id"]))[0]["cause"] == "0.1 seconds"


@pytest.mark.both_stores
@pytest.mark.parametrize("cause", ["stop", "takeover", "restart"])
async def test_a_call_that_was_cut_off_is_unknown_and_those_behind_it_did_not_run(site, model, cashier, till, cause):
    agent = await cashier()
    model.hold()
    till.hold()
    receipt = await agent.send("pay twice")
    step = await model.next()
    await step.call("pay", {"order": 1})
    await step.reply_with_call("pay", {"order": 2})
    await till.has_runs(1)
    model.script = calling
    if cause == "takeover":
        session = f"/api/sessions/{(await site.sessions())[0]['id']}"
        ok(await site.admin.post(f"{session}/takeover"))
        ok(await site.admin.post(f"{session}/handback"))
    else:
        await (agent.stop() if cause == "stop" else site.restart())
    await agent.final(receipt)
    till.release()
    assert await agent.ask('pay {"order": 3}') == "pay 3: done"
    cut_off, behind, _ = model.exchanges[-1].texts("tool")
    assert cut_off.startswith(UNKNOWN) and behind == NOT_RUN
    assert till.runs == [("pay", 1), ("pay", 3)]


@pytest.mark.both_stores
@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_an_unknown_call_is_refused_until_the_person_writes_after_the_reply(
    model, cashier, till, mode, time_runs_out
):
    async def result_of(exchange, tool, order):
        await exchange.reply_with_call(tool, {"order": order})
        awaited = await model.next()
        return awaited, awaited.texts("tool")[-1]

    agent = await cashier(message_mode=mode, limits={"tool_seconds": LIMIT_SECONDS})
    model.hold()
    till.hold()
    await agent.send("pay")
    await (await model.next()).reply_with_call("pay", {"order": 1})
    await till.has_runs(1)
    await time_runs_out()
    step = await model.next()
    assert step.texts("tool")[-1].startswith(UNKNOWN)
    till.release()
    step, result = await result_of(step, "pay", 2)
    assert result == REPEAT_REFUSED
    step, result = await result_of(step, "look", 1)
    assert result == "look 1: done"

    early = await agent.send("hurry up")  # Written before the person can have read the reply.
    await step.reply("I do not know whether it was paid.")
    step, result = await result_of(await model.next(), "pay", 3)
    assert result == REPEAT_REFUSED
    model.script = calling
    await step.reply("Shall I try again?")
    await agent.final(early)
    assert await agent.ask('pay {"order": 4}') == "pay 4: done"
    assert till.runs == [("pay", 1), ("look", 1), ("pay", 4)]


async def test_a_tool_marked_as_safe_may_be_asked_for_again_at_once(model, cashier, till, time_runs_out):
    agent = await cashier(safe_tools={"till": ["look"]}, limits={"tool_seconds": LIMIT_SECONDS})
    model.hold()
    till.hold()
    await agent.send("look")
    await (await model.next()).reply_with_call("look", {"order": 1})
    await till.has_runs(1)
    await time_runs_out()
    second = await model.next()
    assert second.texts("tool")[0].startswith(UNKNOWN)
    till.release()
    await second.reply_with_call("look", {"order": 1})
    assert (await model.next()).texts("tool")[-1] == "look 1: done"
