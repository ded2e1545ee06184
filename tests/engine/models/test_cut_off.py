"""Text that the provider ended early is never passed off as whole."""

import pytest

from engine.messages.notices import CATALOGUE
from tests.engine.replay.replays import unmet, write_case
from tests.site import ok, refused
from tests.standins.model import echo
from tests.standins.responses import ResponsesModel

CUT = "The refund is 1"
TOLD = f"{CUT}\n\n{CATALOGUE['cut_off']['en']}"


def cutting(finish_reason="length"):
    async def script(exchange):
        await exchange.say(CUT)
        await exchange.end(finish_reason)

    return script


@pytest.mark.both_stores
@pytest.mark.parametrize("reason", ["length", "content_filter"])
async def test_the_reply_says_so_and_the_team_sees_why(site, model, reason):
    agent, model.script = await site.agent(), cutting(reason)
    result = ok(await agent.post("Wie viel?", language="de"))
    reply = result["reply"]
    assert (result["receipt"]["status"], reply["ending"], reply["cut_by"]) == ("answered", "cut_off", reason)
    assert reply["text"] == f"{CUT}\n\n{CATALOGUE['cut_off']['de']}" == (await agent.history())[-1]["text"]
    [turn] = await site.turns((await site.sessions())[0]["id"])
    assert turn["status"] == "cut_off" and turn["cause"]

    question = {"messages": [{"role": "user", "content": "How much?"}]}
    [choice] = ok(await agent.http.post("/v1/chat/completions", json=question))["choices"]
    assert (choice["finish_reason"], choice["message"]["content"]) == (reason, TOLD)
    streamed = await agent.http.post("/v1/chat/completions", json=question | {"stream": True})
    assert f'"finish_reason":"{reason}"' in streamed.text and CATALOGUE["cut_off"]["en"] in streamed.text

    model.script = echo
    assert ok(await agent.post("Weiter"))["reply"]["ending"] == "complete"
    assert model.exchanges[-1].texts("assistant") == [CUT]


@pytest.mark.parametrize(("reason", "cut_by"), [("max_output_tokens", "length"), ("content_filter",) * 2])
async def test_an_incomplete_response_is_cut_off(site, reason, cut_by):
    async def script(exchange):
        await exchange.say(CUT)
        await exchange.end("incomplete", incomplete_details={"reason": reason})

    async with ResponsesModel() as model:
        model.script = script
        await site.profile(base_url=model.base_url, protocol="responses")
        reply = ok(await (await site.agent()).post("How much?"))["reply"]
    assert (reply["text"], reply["ending"], reply["cut_by"]) == (TOLD, "cut_off", cut_by)


async def test_a_contact_on_a_platform_can_tell(line, model):
    model.script = cutting()
    await line.say(1, "How much?")
    [text] = await line.read(1)
    assert text.split() == TOLD.split()


@pytest.mark.parametrize(("reason", "ending"), [("length", "complete"), ("content_filter", "cut_off")])
async def test_a_call_that_may_be_cut_does_not_run(model, cashier, till, reason, ending):
    async def script(exchange):
        if exchange.texts("tool"):
            return await echo(exchange)
        await exchange.say("Paying.")
        await exchange.call("pay", {"order": 1})
        return await exchange.end(reason)

    model.script = script
    assert (ok(await (await cashier()).post("Pay 12"))["reply"]["ending"], till.runs) == (ending, [])


async def test_a_summary_that_is_cut_off_replaces_nothing(site, model):
    await site.profile(max_output_tokens=300)
    agent = await site.agent()
    model.script = lambda exchange: cutting()(exchange) if exchange.is_summary else echo(exchange)
    for text in ("one", "two"):
        await agent.ask(text)
    compacted = await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/compact")
    assert "cut off" in refused(compacted, 502, "compaction_failed")
    assert "at most 100 words" in model.exchanges[-1].system
    await agent.ask("three")
    assert model.exchanges[-1].texts() == ["one", "two", "three"]


async def test_a_reply_that_is_cut_off_passes_no_case(site, model):
    await site.save()
    await write_case(site, "refund", expect={"contains": "refund"})
    model.script = cutting()
    assert await unmet(site) == {"refund": ["Finishes its reply"]}


async def test_other_providers_words_for_an_early_end_are_understood(site, model):
    agent = await site.agent()
    for reason, cut_by in (
        ("model_context_window_exceeded", "length"),
        ("MAX_TOKENS", "length"),
        ("sensitive", "content_filter"),
        ("RECITATION", "content_filter"),
        ("eos", None),
    ):
        model.script = cutting(reason)
        reply = ok(await agent.post("How much?"))["reply"]
        assert (reply["text"], reply.get("cut_by")) == (TOLD if cut_by else CUT, cut_by)


@pytest.mark.parametrize("reason", ["network_error", "abort"])
async def test_an_answer_that_the_provider_broke_off_is_asked_for_again(site, model, reason):
    agent = await site.agent()
    model.script = lambda exchange: echo(exchange) if len(model.exchanges) > 1 else cutting(reason)(exchange)
    assert await agent.ask("How much?") == "You said: How much?"
