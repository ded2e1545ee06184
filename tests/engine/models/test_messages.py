"""Anthropic's Messages API."""

import base64
import json

import msgspec
import pytest

from engine.messages import Call, Entry
from engine.models import Answer, Profile, Prompt, Tokens
from engine.models.protocols import PROTOCOLS
from tests.images import dot, pixels
from tests.site import ok, refused
from tests.standins.messages import MessagesModel, request_fault
from tests.standins.model import echo

PROFILE = Profile(base_url="https://example.com/v1", model="claude", protocol="messages")


@pytest.fixture
async def model():
    async with MessagesModel() as server:
        yield server


@pytest.fixture(autouse=True)
async def profile(site):
    prices = {"input_price": 2, "output_price": 10, "cache_read_price": 0.2}
    await site.profile(protocol="messages", api_key="sk-ant-123456", inputs=["image"], **prices)


async def think_then_pay(exchange):
    await exchange.think("")
    if exchange.new_input:
        await exchange.say("One moment.")
        await exchange.think_in_secret("sealed")
        await exchange.think("Now the call.")
        await exchange.reply_with_call("pay", {"order": 7})
    else:
        await exchange.reply("Paid.")


async def test_thinking_goes_back_in_its_order_through_tools_turns_and_a_restart(cashier, site, model, till):
    agent, model.script = await cashier(), think_then_pay
    picture = {"name": "bill.png", "data": base64.b64encode(dot()).decode()}
    assert ok(await agent.post("Pay 7", attachments=[picture]))["reply"]["text"] == "One moment.\n\nPaid."
    await site.restart()
    await agent.ask("Again")
    asked, step, *_ = model.exchanges[-1].sent["messages"]
    assert [each["type"] for each in step["content"]] == [
        "thinking",
        "text",
        "redacted_thinking",
        "thinking",
        "tool_use",
    ]
    assert pixels(base64.b64decode(asked["content"][1]["source"]["data"])) == pixels(dot())
    assert (model.unbound, len(model.exchanges), till.runs) == (0, 4, [("pay", 7)] * 2)
    assert model.exchanges[0].headers["Authorization"] == "Bearer sk-ant-123456"


async def test_a_new_version_costs_one_refused_request_and_no_answer(site, model):
    async def thoughtful(exchange):
        await exchange.think("Hm.")
        await echo(exchange)

    agent, model.script = await site.agent(), thoughtful
    await agent.ask("a")
    await site.publish(persona="You are new.")
    assert [await agent.ask(text) for text in "bcd"] == [f"You said: {text}" for text in "bcd"]
    assert model.unbound == 1


@pytest.mark.both_stores
async def test_later_turns_and_other_sessions_read_from_the_cache_and_pay_less(site, model):
    agent = await site.agent()
    for text, session in (("a", "s"), ("b", "s"), ("c", "other")):
        await agent.ask(text, session)
    total = ok(await site.admin.get("/api/insight"))["total"]
    assert (total["prompt_tokens"], total["cache_read_tokens"], total["cache_write_tokens"]) == (800, 300, 500)
    assert total["cached_share"] == 0.375
    assert total["cost"] == pytest.approx((300 * 0.2 + 500 * 2.5 + 21 * 10) / 1e6)


async def test_an_error_after_the_start_is_retried_only_if_it_may_pass(site, model):
    await site.profile(protocol="messages", retry_seconds=120)
    agent = await site.agent()
    model.hold()
    events = await agent.stream("Hello")
    overloaded = await model.next()
    await overloaded.say("Wrong")
    await overloaded.emit("error", error={"type": "overloaded_error", "message": "Overloaded"})
    await (await model.next()).reply("Right")
    assert (await events.rest()).data["text"] == "Right"

    model.script = lambda exchange: exchange.emit("error", error={"type": "billing_error", "message": "No credit."})
    refused(await agent.post("Hello", "other"), 502, "model_failed")
    assert len(model.exchanges) == 3


@pytest.mark.parametrize("reason", ["max_tokens", "refusal", "model_context_window_exceeded"])
async def test_a_text_that_the_provider_ended_is_cut_off(site, model, reason):
    async def cut(exchange):
        await exchange.say("The refund is 1")
        await exchange.end(reason)

    agent, model.script = await site.agent(), cut
    assert ok(await agent.post("How much?"))["reply"]["ending"] == "cut_off"


def test_a_history_from_elsewhere_takes_the_form_that_the_api_accepts():
    entries = [
        Entry("staff", "Welcome back."),
        Entry("user", " "),
        Entry("assistant", " ", calls=(Call("functions.pay:0", "pay", '{"order": 12345678901234567890123}'),)),
        Entry("tool", "", call_id="functions.pay:0", error=True),
        Entry("assistant", ""),
        Entry("user", "Well?"),
    ]
    either = {"anyOf": [{"properties": {"order": {"type": "integer"}}}, {"properties": {"bill": {"type": "string"}}}]}
    prompt = Prompt("", entries, [{"name": "pay", "description": "", "parameters": either}], 0, cache_key="k")
    body = json.loads(msgspec.json.encode(PROTOCOLS["messages"].request_body(PROFILE, prompt, False)))
    assert request_fault(body, PROTOCOLS["messages"].headers) is None
    assert body["tools"][0]["input_schema"]["properties"].keys() == {"order", "bill"}
    assert body["messages"][3]["content"][0]["input"] == {"order": 12345678901234567890123}


def test_a_server_that_does_not_stream_is_understood():
    answer = Answer()
    parser = PROTOCOLS["messages"].parser(PROFILE, answer)
    content = [{"type": "text", "text": "Hi"}, {"type": "tool_use", "id": "a", "name": "pay", "input": {"order": 1}}]
    usage = {"input_tokens": 3, "output_tokens": 2, "cache_read_input_tokens": None}
    parser.feed(json.dumps({"type": "message", "content": content, "stop_reason": "tool_use", "usage": usage}).encode())
    step = parser.close()
    assert (step.text, step.calls, answer.usage) == ("Hi", (Call("a", "pay", '{"order": 1}'),), Tokens(3, 2))
