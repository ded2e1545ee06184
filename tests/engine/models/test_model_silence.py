"""`timeout_seconds` times a model's progress, and not its server's signs of life."""

import asyncio

import pytest

from engine.models import watchdog
from engine.models.answers import Answer
from engine.models.profiles import Profile
from engine.models.protocols.chat_stream import ChatParser
from engine.models.protocols.responses_stream import ResponsesParser
from tests.engine.models.test_model_stream import delta, event, piece
from tests.standins.model import echo

KEEP_ALIVE = b": keep-alive\n\n"


@pytest.mark.parametrize(
    ("parser", "data", "is_progress"),
    [
        (ChatParser, KEEP_ALIVE, False),
        (ChatParser, delta(content="", reasoning_content="", reasoning=None, tool_calls=[]), False),
        (ChatParser, delta(content=" "), False),
        (ChatParser, piece(None, "", index=0), False),
        (ChatParser, event(choices=[], usage={"prompt_tokens": 1}), False),
        (ChatParser, delta(content="<think>hm"), True),
        (ChatParser, delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]), True),
        (ChatParser, delta(reasoning="hm"), True),
        (ChatParser, delta(reasoning_content="hm"), True),
        (ChatParser, delta(reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}]), True),
        (ChatParser, piece(None, '{"a', index=0), True),
        (ResponsesParser, event(type="response.in_progress", response={"status": "in_progress"}), False),
        (ResponsesParser, event(type="response.output_text.delta", delta=""), False),
        (ResponsesParser, event(type="response.output_text.delta", delta="Hi"), True),
        (ResponsesParser, event(type="response.reasoning_summary_text.delta", delta="hm"), True),
        (ResponsesParser, event(type="response.function_call_arguments.delta", delta="{"), True),
        (ResponsesParser, event(type="response.output_item.done", item={"type": "reasoning"}), True),
    ],
)
def test_only_text_reasoning_and_calls_are_progress(parser, data, is_progress):
    stream = parser(Profile(base_url="https://model.example/v1", model="m"), Answer())
    stream.progressed_at = 0
    stream.feed(data)
    assert bool(stream.progressed_at) == is_progress


async def keep_alive(exchange):
    while True:
        await exchange.raw(KEEP_ALIVE)
        await asyncio.sleep(0.02)


async def test_keep_alive_comments_do_not_keep_the_fallback_from_answering(site, model):
    await site.profile(timeout_seconds=0.2)
    await site.profile("spare", model="spare")
    model.script = lambda exchange: echo(exchange) if exchange.body["model"] == "spare" else keep_alive(exchange)
    assert await (await site.agent(fallback_profile="spare")).ask("hi") == "You said: hi"


async def test_reasoning_may_outlast_the_timeout_and_a_stall_after_the_end_loses_nothing(site, model):
    async def thinker(exchange):
        end = watchdog.monotonic() + 1.3
        while watchdog.monotonic() < end:
            await exchange.delta(reasoning="hm")
            await asyncio.sleep(0.02)
        await exchange.delta("stop", content="Done.")
        await keep_alive(exchange)

    await site.profile(timeout_seconds=1)
    model.script = thinker
    assert (await (await site.agent()).ask("hi"), len(model.exchanges)) == ("Done.", 1)
