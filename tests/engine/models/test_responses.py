import base64
import json

import pytest

from engine.models.answers import Answer, ModelError
from engine.models.profiles import Profile
from engine.models.protocols.responses_stream import ResponsesParser
from tests.images import dot, pixels
from tests.site import ok, refused
from tests.standins.model import echo
from tests.standins.responses import ResponsesModel

PNG = base64.b64encode(dot()).decode()


@pytest.fixture
async def model():
    async with ResponsesModel() as server:
        yield server


@pytest.fixture(autouse=True)
async def profile(site):
    await site.profile(protocol="responses", api_key="sk-test-123456", inputs=["image"], max_output_tokens=500)


def kinds(exchange):
    return [item.get("role", item["type"]) for item in exchange.sent["input"]]


async def think_then_pay(exchange):
    await exchange.think("sealed thought")
    if exchange.new_input:
        await exchange.say("One moment.")
        await exchange.reply_with_call("pay", {"order": 7})
    else:
        await exchange.reply("Paid.")


async def test_a_turn_calls_tools_and_sends_the_reasoning_back(cashier, model, till):
    agent, model.script = await cashier(), think_then_pay
    reply = ok(await agent.post("Pay 7", attachments=[{"name": "bill.png", "data": PNG}]))["reply"]
    assert (reply["text"], reply["usage"]["total_tokens"], till.runs) == ("One moment.\n\nPaid.", 36, [("pay", 7)])
    second = model.exchanges[1]
    assert kinds(second) == ["system", "user", "reasoning", "assistant", "function_call", "function_call_output"]
    _, asked, thought, said, *_ = second.sent["input"]
    image = asked["content"][1]["image_url"].removeprefix("data:image/png;base64,")
    assert pixels(base64.b64decode(image)) == pixels(dot())
    assert (thought["encrypted_content"], said["phase"]) == ("sealed thought", "commentary")
    assert (second.sent["store"], second.sent["max_output_tokens"]) == (False, 500)
    assert second.headers["Authorization"] == "Bearer sk-test-123456" and second.system == "You help in a shop."
    assert not any(tool["strict"] for tool in second.sent["tools"])


async def test_a_session_goes_on_in_the_other_protocol_without_the_reasoning(cashier, site, model):
    agent, model.script = await cashier(), think_then_pay
    await agent.ask("Pay 7")
    model.script = echo
    for protocol in ("chat_completions", "responses"):
        await site.profile(protocol=protocol)
        await site.publish()
        assert await agent.ask(protocol) == f"You said: {protocol}"
    assert "sealed" not in json.dumps(model.exchanges[-2].body)
    assert model.exchanges[-1].texts("tool") == ["pay 7: done"]


async def test_reasoning_that_the_provider_cannot_open_is_left_out(site, model):
    async def forgetful(exchange):
        if "reasoning" in kinds(exchange):
            return await exchange.fail(400, "It could not be verified.", code="invalid_encrypted_content")
        await exchange.think("sealed")
        return await echo(exchange)

    agent, model.script = await site.agent(), forgetful
    assert [await agent.ask(text) for text in "ab"] == ["You said: a", "You said: b"]


async def test_failures_in_the_stream_are_retried_and_their_text_taken_back(site, model):
    await site.profile(protocol="responses", retry_seconds=120)
    agent = await site.agent()
    model.hold()
    events = await agent.stream("Hello")
    broken = await model.next()
    await broken.say("Wrong")
    await events.next("delta")
    await broken.end("failed", error={"code": "server_error", "message": "The file server is down."})
    limited = await model.next()
    await limited.emit("error", code="rate_limit_exceeded", message="Slow down.")
    good = await model.next()
    await good.say("First")
    await good.end_message()
    await good.reply("Second")
    assert (await events.rest()).data["text"] == events.text == "First\n\nSecond"


@pytest.mark.parametrize(
    ("status", "fields", "cause"),
    [
        ("failed", {"error": {"code": "invalid_prompt", "message": "No."}}, "invalid_prompt"),
        ("incomplete", {"incomplete_details": {"reason": "content_filter"}}, "content filter"),
        ("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}}, "output limit"),
    ],
)
async def test_a_final_failure_is_asked_once_and_metered(site, model, status, fields, cause):
    agent, model.script = await site.agent(), lambda exchange: exchange.end(status, **fields)
    refused(await agent.post("Hello"), 502, "model_failed")
    [turn] = await site.turns((await site.sessions())[0]["id"])
    assert cause in turn["cause"] and (turn["usage"]["total_tokens"], len(model.exchanges)) == (18, 1)


async def test_a_profile_takes_a_pasted_url_and_refuses_audio(site, model):
    assert (await site.profile(base_url=f"{model.base_url}/responses"))["base_url"] == model.base_url
    audio = {"base_url": model.base_url, "model": "m", "protocol": "responses", "inputs": ["audio"]}
    assert "no audio" in refused(await site.admin.put("/api/profiles/main", json=audio), 422, "invalid_request")


def test_an_answer_that_is_not_streamed_is_read_and_one_that_breaks_off_is_not():
    def parse(data):
        parser = ResponsesParser(Profile(base_url="https://model.example/v1", model="m"), Answer())
        for at in range(0, len(data), 7):
            parser.feed(data[at : at + 7])
        return parser.close()

    message = {"type": "message", "content": [{"type": "output_text", "text": "Grüße"}]}
    call = {"type": "function_call", "call_id": "c", "name": "pay", "arguments": "{oops"}
    step = parse(json.dumps({"status": "completed", "output": [message, call]}, indent=1).encode())
    assert (step.text, step.calls[0].arguments) == ("Grüße", "{}") and step.calls[0].fault
    with pytest.raises(ModelError, match="broke off"):
        parse(b'data: {"type": "response.output_text.delta", "delta": "Half"}\n\n')
