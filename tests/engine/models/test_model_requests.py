"""What a provider is sent, and what happens when it fails."""

import asyncio
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from engine.models import faults
from tests.site import ok, refused
from tests.standins.model import echo

AT_ONCE = {"Retry-After": "0"}
SIGNATURE = {"google": {"thought_signature": "c2ln"}}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        *((status, "", "passing") for status in (408, 409, 429, 500, 503)),
        *((status, "", "final") for status in (301, 401, 402, 404)),
        *((status, "", "invalid") for status in (400, 422)),
        (429, '{"error": {"code": "insufficient_quota"}}', "final"),
        (429, '{"error": {"code": "project_spend_limit_exceeded"}}', "final"),
        (429, '{"error": {"type": "exceeded_current_quota_error"}}', "final"),
        (429, '{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}', "final"),
        (400, "You have reached your specified workspace API usage limits.", "final"),
        (400, "Your credit balance is too low to access the Anthropic API.", "final"),
        (429, "Quota exceeded for the input token count per minute", "passing"),
        (400, '{"error": {"code": "context_length_exceeded"}}', "overflow"),
        (400, "This model's maximum context length is 4096 tokens", "overflow"),
        (400, '[{"error": {"status": "INVALID_ARGUMENT", "message": "The input token count (9)"}}]', "overflow"),
        (400, '{"type": "invalid_request_prompt_too_long", "code": "3059"}', "overflow"),
        (400, '{"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}', "overflow"),
        (400, '{"error": {"code": "content_filter"}}', "rejected"),
        (500, "image input is not supported - hint: you may need to provide the mmproj", "invalid"),
        (400, "Invalid schema for function 'get_image': the file is flagged by content moderation", "invalid"),
        (403, "This model requires moderation. Your input was flagged", "invalid"),
        (403, "This key may not read images", "final"),
    ],
)
def test_errors_are_told_apart(status, body, kind):
    assert faults.classify(status, body).kind == kind


def test_wait_hints_are_read_in_all_their_forms():
    assert faults.retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert faults.retry_after({"retry-after": "9"}) == 9
    assert 90 < faults.retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert {faults.retry_after({"retry-after": text}) for text in ("", "soon", "-1", "nan")} == {None}


async def test_optional_fields_are_sent_only_when_configured(site, model):
    await (await site.agent()).ask("hi")
    limit = {"max_output_tokens": 50, "output_limit_field": "max_completion_tokens"}
    await site.profile(api_key="sk-test-0123456789", parameters={"temperature": 0, "stream_options": None}, **limit)
    await (await site.agent()).ask("hi")
    plain, tuned = model.exchanges
    assert plain.body.keys() == {"model", "messages", "stream", "stream_options"}
    assert tuned.body.keys() == {"model", "messages", "stream", "temperature", "max_completion_tokens"}
    assert [each.headers.get("Authorization") for each in (plain, tuned)] == [None, "Bearer sk-test-0123456789"]


async def test_a_retry_obeys_retry_after_and_takes_broken_text_back(site, model):
    await site.profile(retry_seconds=120)
    agent = await site.agent()
    model.hold()
    stream = await agent.stream("hi")
    await (await model.next()).fail(429, headers={"retry-after-ms": "700"})  # Longer than our own first pause.
    refused_at = time.monotonic()
    second = await model.next()
    assert time.monotonic() - refused_at > 0.69
    await second.say("Half")
    await stream.next("delta")
    await second.drop()
    await (await model.next()).reply("Whole.")
    assert (await stream.rest()).data["text"] == stream.text == "Whole."


@pytest.mark.parametrize(
    ("status", "headers", "repeats"),
    [(503, AT_ONCE, True), (401, AT_ONCE, False), (429, {"Retry-After": "3600"}, False)],
)
async def test_a_failure_shows_the_cause_to_the_operator_only(site, model, status, headers, repeats):
    await site.profile(api_key="sk-test-0123456789")
    agent = await site.agent()
    model.script = lambda exchange: exchange.fail(status, "Trouble with sk-test-0123456789", headers)
    response = await agent.post("hallo", language="de")
    assert refused(response, 502, "model_failed").startswith("Entschuldigung")
    assert '"status":"failed"' in response.text and "Trouble" not in response.text
    assert (len(model.exchanges) > 1) == repeats
    [turn] = await site.turns((await site.sessions())[0]["id"])
    assert "Trouble with" in turn["cause"] and "sk-test" not in turn["cause"]
    model.script = echo
    assert await agent.ask("again") == "You said: hallo | again"


async def test_an_empty_answer_is_tried_again(site, model):
    model.script = lambda exchange: exchange.end() if len(model.exchanges) == 1 else echo(exchange)
    assert await (await site.agent()).ask("hi") == "You said: hi"


async def test_silence_is_tried_again_and_then_given_up(site, model):
    await site.profile(timeout_seconds=0.1)
    model.hold()
    refused(await (await site.agent()).post("hi"), 502, "model_failed")
    await model.until(lambda: len(model.exchanges) > 1)


async def test_an_error_body_is_read_to_its_end(site, model):
    async def in_two_packets(exchange):
        exchange.response = web.StreamResponse(status=429)
        await exchange.response.prepare(exchange.request)
        await exchange.raw(b'{"error": {"code": ')
        await site.admin.get("/healthz")
        await exchange.raw(b'"insufficient_quota"}}')
        exchange.over.set()

    model.script = in_two_packets
    refused(await (await site.agent()).post("hi"), 502, "model_failed")
    assert len(model.exchanges) == 1


@pytest.mark.both_stores
async def test_reasoning_goes_back_to_its_own_provider_and_not_to_the_fallback(site, model, cashier):
    await site.profile("spare", model="other")
    agent = await cashier(fallback_profile="spare")
    model.hold()
    reply = asyncio.create_task(agent.post("hi"))
    first = await model.next()
    await first.delta(reasoning_content="Look first.", reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}])
    await first.call("look", {"order": 1})
    await first.delta(extra_content=SIGNATURE)
    await first.end()
    await (await model.next()).reply_with_call("look", {"order": 2})

    own = await model.next()
    thoughtful, plain = (message for message in own.messages if message["role"] == "assistant")
    assert (thoughtful["reasoning_content"], plain["reasoning_content"]) == ("Look first.", "")
    assert thoughtful["reasoning_details"] and thoughtful["tool_calls"][0]["extra_content"] == SIGNATURE
    await own.fail(401)

    foreign = await model.next()
    assert foreign.body["model"] == "other"
    assert "reasoning" not in str(foreign.messages) and "extra_content" not in str(foreign.messages)
    await foreign.reply("Done.")
    usage = {"prompt_tokens": 33, "completion_tokens": 21, "total_tokens": 54}
    assert ok(await reply)["reply"]["usage"] == usage
    assert [turn["usage"] for turn in await site.turns((await site.sessions())[0]["id"])] == [usage]


async def test_a_provider_that_refuses_our_order_of_roles_gets_its_own(site, model, cashier):
    async def mistral(exchange):
        roles = " ".join(message["role"] for message in exchange.messages)
        if "tool user" in roles or any(len(m.get("tool_call_id", "x" * 9)) != 9 for m in exchange.messages):
            await exchange.fail(400, "Unexpected role 'user' after role 'tool'")
        elif exchange.texts("tool"):
            await exchange.reply("Done.")
        else:
            await exchange.reply_with_call("look", {"order": 1})

    model.script = mistral
    agent = await cashier(limits={"steps": 1})
    await agent.ask("look")
    assert [await agent.ask("go on"), await agent.ask("thanks")] == ["Done.", "Done."]
    assert len(model.exchanges) == 4  # Only one request was refused.


@pytest.mark.both_stores
@pytest.mark.parametrize("message", ["forbidden words", "export"], ids=["in the message", "in a tool's result"])
async def test_content_that_the_provider_rejects_does_not_spoil_the_session(model, cashier, message):
    async def filtering(exchange):
        if "forbidden" in str(exchange.messages) or "line 0" in exchange.texts("tool"):
            await exchange.fail(400, code="content_filter")
        elif exchange.new_input == ["export"]:
            await exchange.reply_with_call("export", {"lines": 1})
        else:
            await echo(exchange)

    model.script = filtering
    agent = await cashier()
    refused(await agent.post(message), 502, "model_failed")
    assert await agent.ask("hello") == "You said: hello"


@pytest.mark.both_stores
async def test_a_message_that_is_refused_in_unknown_words_does_not_spoil_the_session(site, model):
    agent = await site.agent()
    model.script = lambda exchange: exchange.fail(400, "No such model")
    for text in ("one", "two"):
        refused(await agent.post(text), 502, "model_failed")
    model.script = lambda each: each.fail(400, "Content Exists Risk") if "risky" in str(each.body) else echo(each)
    assert await agent.ask("three") == "You said: one | two | three"  # They were not the trouble.
    refused(await agent.post("risky"), 502, "model_failed")
    assert [await agent.ask("four"), await agent.ask("five")] == ["You said: four", "You said: five"]
    assert "risky" not in str([exchange.messages for exchange in model.exchanges[-2:]])


async def test_a_fallback_that_wants_reasoning_on_each_call_takes_over_in_mid_loop(site, model, cashier):
    async def two_providers(exchange):
        if exchange.body["model"] != "thinker":
            await (exchange.fail(401) if exchange.texts("tool") else exchange.reply_with_call("look", {"order": 1}))
        elif any("tool_calls" in message and "reasoning_content" not in message for message in exchange.messages):
            await exchange.fail(400, "reasoning_content is missing in assistant tool call message at index 2")
        else:
            await exchange.reply("Done.")

    model.script = two_providers
    await site.profile("spare", model="thinker")
    assert await (await cashier(fallback_profile="spare")).ask("look") == "Done."


async def test_a_model_that_leaves_out_the_opening_think_tag_is_learnt(site, model):
    agent = await site.agent()
    model.script = lambda exchange: exchange.reply("Secret.</think>One.")
    assert await agent.ask("one") == "One."
    model.hold()
    stream = await agent.stream("two")
    step = await model.next()
    await step.say("Secret.")
    await site.admin.get("/healthz")
    await step.reply("</think>Two.")
    await stream.rest()
    assert stream.text == "Two." and "Secret" not in str(stream.seen)
    model.script = echo
    assert await agent.ask("no thinking") == "You said: no thinking"


async def test_many_streams_at_once_each_arrive_whole(site, model):
    agent = await site.agent()
    model.hold()
    streams = [await agent.stream(str(number), f"s{number}") for number in range(12)]
    exchanges = [await model.next() for _ in streams]
    for word in ("a", "b", "c"):
        await asyncio.gather(*(exchange.say(f"{word}{exchange.new_input[0]} ") for exchange in exchanges))
        await asyncio.gather(*(stream.next("delta") for stream in streams))
    await asyncio.gather(*(exchange.end() for exchange in exchanges))
    assert [(await stream.rest()).data["text"] for stream in streams] == [f"a{n} b{n} c{n} " for n in range(12)]
