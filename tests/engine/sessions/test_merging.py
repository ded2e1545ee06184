"""Messages that arrive during a reply."""

import asyncio

import pytest

from tests.site import ok, refused

pytestmark = pytest.mark.both_stores


async def test_queue_gives_a_burst_of_three_two_replies(site, model):
    agent = await site.agent()
    model.hold()
    streams = [await agent.stream(text) for text in ("one", "two", "three")]
    assert [(await stream.next("receipt")).data["status"] for stream in streams] == ["running", "queued", "queued"]

    first = await model.next()
    assert first.texts() == ["one"]
    await first.reply("First.")
    second = await model.next()
    assert second.new_input == ["two", "three"]
    await second.reply("Second.")

    replies = [(await stream.rest()).data for stream in streams]
    assert (
        [reply["text"] for reply in replies] == [stream.text for stream in streams] == ["First.", "Second.", "Second."]
    )
    assert replies[1]["id"] == replies[2]["id"] != replies[0]["id"]
    assert {reply["receipt"]["status"] for reply in replies} == {"answered"}
    assert [message["text"] for message in await agent.history()] == ["one", "two", "three", "First.", "Second."]
    assert len(model.exchanges) == 2


async def test_append_replaces_the_answer_that_a_correction_corrects(site, model):
    agent = await site.agent(message_mode="APPEND")
    model.hold()
    stream = await agent.stream("order 123")
    first = await model.next()
    await first.say("123 has shipped.")
    await stream.next("delta")
    later = [await agent.stream(text) for text in ("sorry, 124", "thanks")]
    assert [(await each.next("receipt")).data["status"] for each in later] == ["appended", "appended"]
    await first.end()

    second = await model.next()
    assert [(m["role"], m["content"]) for m in second.messages[1:]] == [
        ("user", "order 123"),
        ("user", "sorry, 124"),
        ("user", "thanks"),
    ]
    await second.reply("124 is packed.")

    replies = [(await each.rest()).data for each in (stream, *later)]
    assert {(reply["id"], reply["text"]) for reply in replies} == {(replies[0]["id"], "124 is packed.")}
    assert {each.text for each in (stream, *later)} == {"124 is packed."}
    assert "reset" in [event.name for event in stream.seen]
    assert [m["text"] for m in await agent.history() if m["role"] == "assistant"] == ["124 is packed."]


async def test_append_at_the_step_limit_lets_the_text_stand_and_starts_the_next_turn(site, model):
    agent = await site.agent(message_mode="APPEND", limits={"steps": 1})
    model.hold()
    first = await agent.stream("one")
    step = await model.next()
    await step.say("First.")
    await first.next("delta")
    second = await agent.stream("two")
    await step.end()
    await (await model.next()).reply("Second.")
    assert [(await stream.rest()).data["text"] for stream in (first, second)] == ["First.", "Second."]
    assert second.text == "Second."


@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_a_waiting_message_may_have_8192_code_points(site, model, mode):
    agent = await site.agent(message_mode=mode)
    model.hold()
    await agent.send("a" * 9000)  # The cap does not apply to the lock's winner.
    first = await model.next()
    accepted = await agent.send("😀" * 8192)
    assert "8,193" in refused(await agent.post("😀" * 8193), 413, "message_too_long")
    await first.reply("First.")
    second = await model.next()
    assert second.texts()[-1] == "😀" * 8192
    await second.reply("Second.")
    assert (await agent.final(accepted))["status"] == "answered"
    assert len([message for message in await agent.history() if message["role"] == "user"]) == 2


async def test_a_full_queue_refuses_with_429(site, model):
    agent = await site.agent(limits={"waiting_messages": 2})
    model.hold()
    for text in "abc":
        await agent.send(text)
    response = await agent.post("d")
    refused(response, 429, "queue_full")
    assert response.headers["Retry-After"]


async def test_a_turn_takes_the_longest_prefix_that_fits(site, model):
    await site.profile(context_window=8192)
    agent = await site.agent()
    model.hold()
    await agent.send("start")
    first = await model.next()
    receipts = [await agent.send(letter * 8000) for letter in "abc"]
    await first.reply("First.")
    second = await model.next()
    assert second.new_input == ["a" * 8000, "b" * 8000]

    async def answer(exchange):
        await exchange.reply("Done.")

    model.script = answer
    await second.reply("Second.")
    a, b, c = [(await agent.final(receipt))["reply_id"] for receipt in receipts]
    assert a == b != c
    assert model.exchanges[-1].new_input == ["c" * 8000]


async def test_stop_keeps_the_text_so_far_and_unseen_messages_form_the_next_turn(site, model):
    agent = await site.agent(message_mode="APPEND")
    model.hold()
    stream = await agent.stream("one")
    first = await model.next()
    await first.say("Half an ans")
    await stream.next("delta")
    unseen = await agent.send("two")
    assert await agent.stop() == {"stopped": True}

    stopped = (await stream.rest()).data
    assert (stopped["text"], stopped["receipt"]["status"]) == ("Half an ans", "stopped")
    await first.over.wait()  # The request to the model was given up.
    second = await model.next()
    assert (second.texts("assistant"), second.new_input) == (["Half an ans"], ["two"])
    await second.reply("Second.")
    assert (await agent.final(unseen))["status"] == "answered"
    assert await agent.stop() == {"stopped": False}


@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_no_message_is_stranded_between_the_last_look_and_the_unlock(site, model, mode):
    agent = await site.agent(message_mode=mode)

    async def sender(name):
        return [ok(await agent.post(f"{name}-{number}")) for number in range(8)]

    results = [result for some in await asyncio.gather(*map(sender, "abcde")) for result in some]
    assert {result["receipt"]["status"] for result in results} == {"answered"}
    assert sorted(model.exchanges[-1].texts()) == sorted(f"{name}-{n}" for name in "abcde" for n in range(8))
