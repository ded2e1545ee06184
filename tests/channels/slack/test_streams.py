import asyncio

import pytest

from channels.slack import previews
from engine.messages.notices import notice
from tests.standins.slack import BOT, Refusal

NEWER = {"chat.startStream", "chat.appendStream", "chat.stopStream", "agents.sessions.setStatus", "users.info"}


@pytest.fixture
async def line(line, site, model, monkeypatch):
    monkeypatch.setattr(previews, "EDIT_SECONDS", 0.05)
    monkeypatch.setattr(previews, "APPEND_SECONDS", 0.05)
    await line.connect(site, previews=True)
    model.hold()
    return line


async def begin(line, model, text="One"):
    """A mention whose reply is being streamed. Gives the thread and the model's exchange."""
    root = await line.tell("C1", "<@UBOT> hello")
    exchange = await model.next()
    await exchange.say(text)
    await line.shows("C1", root, text)
    return root, exchange


async def ended(line, root):
    """What the thread holds once the reply is delivered and the status is back."""
    assert await line.delivery("sent", "failed", "unconfirmed") == {"status": "sent"}
    await line.server.until(lambda: line.server.statuses["C1", root] == "active")
    assert not any(message.streaming for message in line.server.posts("C1", root))
    return line.shown("C1", root)


async def test_a_stream_becomes_the_reply(line, api, model):
    root, exchange = await begin(line, model)
    assert api.statuses["C1", root] == "processing"
    await exchange.say(" **two**")
    await line.shows("C1", root, "One **two**")
    await exchange.reply(" three")
    assert await ended(line, root) == ["One **two** three"]
    assert not {"chat.postMessage", "chat.update"} & api.counted().keys()


async def test_no_ping_gets_through_in_pieces_and_the_final_text_is_exact(line, api, model):
    root, exchange = await begin(line, model, "Hi")
    for chunk in (" <!", "channel> <", "@U1> @", "here"):
        before = line.shown("C1", root)
        await exchange.say(chunk)
        await api.until(lambda: line.shown("C1", root) != before)  # noqa: B023
    await exchange.end()
    assert await ended(line, root) == ["Hi <!channel> <@U1> @here"]
    assert api.posts("C1", root)[0].text == "Hi &lt;!channel&gt; &lt;@U1&gt; @here"


@pytest.mark.parametrize("goes_on", [True, False], ids=["midway", "at the end"])
async def test_a_stream_that_dies_is_finished_by_edits(line, api, model, goes_on):
    root, exchange = await begin(line, model)
    api.posts("C1", root)[0].streaming = False
    if goes_on:
        await exchange.say(" two")
        await line.shows("C1", root, "One two")
    await exchange.reply(" three" if goes_on else " two three")
    assert await ended(line, root) == ["One two three"]


async def test_text_that_append_supersedes_is_taken_back(line, site, model):
    await site.publish(greeting=False, message_mode="APPEND")
    root, first = await begin(line, model, "About 123")
    await line.tell("C1", "sorry, 124", root)
    await first.end()
    second = await model.next()
    await second.say("About 124")
    await line.shows("C1", root, "About 124")
    await second.reply(", then")
    assert await ended(line, root) == ["About 124, then"]


async def test_a_stream_that_outlives_a_crash_is_taken_up_again(platform, process, model):
    await process.publish(greeting=False)
    await platform.connect(process, previews=True)
    model.hold()
    root, first = await begin(platform, model, "Cut off")
    await first.say(" here")
    await platform.shows("C1", root, "Cut off here")
    await process.kill()
    await process.start()
    await (await model.next()).reply("Cut off here, and whole")
    assert await ended(platform, root) == ["Cut off here, and whole"]


@pytest.mark.parametrize("has_died", [False, True])
async def test_a_stream_that_started_just_before_a_crash_is_not_left_behind(platform, api, process, model, has_died):
    await process.publish(greeting=False)
    await platform.connect(process, previews=True)
    model.hold()
    api.next_call("chat.startStream", asyncio.Event())
    root = await platform.tell("C1", "<@UBOT> hello")
    await (await model.next()).say("Cut off")
    await api.until(lambda: api.counted()["chat.startStream"])
    await process.kill()
    api.channels["C1"][api.write("C1", BOT, "Cut off", root)["ts"]].streaming = not has_died
    await process.start()
    await (await model.next()).reply("Whole")
    await platform.shows("C1", root, "Whole")
    assert await ended(platform, root) == ["Whole"]


@pytest.mark.parametrize("trick", ["arrived", "lost"])
@pytest.mark.parametrize("method", ["chat.appendStream", "chat.stopStream"])
async def test_a_stream_call_with_an_unknown_outcome_doubles_no_text(line, api, model, method, trick):
    root, exchange = await begin(line, model)
    api.next_call(method, trick)
    await exchange.say(" two")
    await line.shows("C1", root, "One two")
    await exchange.reply(" three")
    assert await ended(line, root) == ["One two three"]


async def test_a_stream_whose_start_went_unanswered_is_not_left_beside_the_reply(line, api, model):
    api.next_call("chat.startStream", "arrived")
    root = await line.tell("C1", "<@UBOT> hello")
    exchange = await model.next()
    await exchange.say("One")
    await api.until(lambda: api.posts("C1", root))
    await exchange.reply(" two")
    assert await ended(line, root) == ["One two"]


@pytest.mark.parametrize("method", ["chat.startStream", "chat.appendStream"])
async def test_previews_give_way_to_a_rate_limit_and_the_answer_is_whole(line, api, model, method):
    api.throttle(method, 600)
    root = await line.tell("C1", "<@UBOT> hello")
    exchange = await model.next()
    await exchange.say("One")
    await api.until(lambda: api.counted()["chat.startStream"])
    await exchange.say(" two")
    await api.until(lambda: api.counted()[method])
    await exchange.reply(" three")
    assert await ended(line, root) == ["One two three"]
    assert api.counted()[method] == 1


async def test_the_final_text_waits_for_a_rate_limit(line, api, model):
    root, exchange = await begin(line, model)
    api.throttle("chat.stopStream", 1)
    await exchange.reply(" two")
    assert await ended(line, root) == ["One two"]


async def test_a_long_stream_goes_on_in_new_messages(line, model):
    root, exchange = await begin(line, model, "```\nline 0\n")
    await exchange.reply("".join(f"line {number}\n" for number in range(1, 1000)) + "```")
    parts = await ended(line, root)
    assert len(parts) == 3 and all(part.startswith("```\n") and part.endswith("\n```") for part in parts)
    assert "".join(part[4:-3] for part in parts) == "".join(f"line {number}\n" for number in range(1000))


@pytest.mark.parametrize("fault", ["deleted", "not editable"])
async def test_a_stream_that_cannot_be_finished_is_replaced_by_a_post(line, api, model, fault):
    root, exchange = await begin(line, model)
    [stream] = api.posts("C1", root)
    if fault == "deleted":
        del api.channels["C1"][stream.ts]
    else:
        stream.streaming = False
        api.lacking.add("chat.update")
    await exchange.reply(" two")
    assert await ended(line, root) == ["One two"]


async def test_the_stop_button_ends_the_turn_and_keeps_its_text(line, api, model):
    root, exchange = await begin(line, model)
    api.posts("C1", root)[0].streaming = False
    await line.deliver(line.body({"type": "agent_session_stopped", "channel": "C1", "thread_ts": root, "user": "U1"}))
    await exchange.over.wait()
    assert await ended(line, root) == ["One"]
    assert (await line.stored("user"))[0]["receipt"]["status"] == "stopped"


async def test_a_takeover_takes_the_stream_away(line, api, site, model):
    root, _ = await begin(line, model)
    await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover")
    await api.until(lambda: "One" not in line.shown("C1", root) and api.statuses["C1", root] == "active")


async def test_a_failed_turn_leaves_neither_its_stream_nor_the_status(line, api, model):
    root, exchange = await begin(line, model)
    model.script = lambda again: again.fail(400)
    await exchange.drop()
    await line.shows("C1", root, notice("failed", "en"))
    await api.until(lambda: api.statuses["C1", root] == "active")


@pytest.mark.parametrize("refusal", ["unknown_method", "404"])
async def test_a_server_without_the_newer_methods_gets_a_plain_post_and_is_not_asked_again(line, api, model, refusal):
    api.lacking = NEWER
    for method in NEWER if refusal == "404" else ():
        api.next_call(method, Refusal(None, 404))
    for _ in range(2):
        root = await line.tell("C1", "<@UBOT> hello")
        exchange = await model.next()
        await exchange.say("One")
        await api.until(lambda: api.counted()["chat.startStream"] and api.channels["C1"][root].reactions)  # noqa: B023
        await exchange.reply(" two")
        await line.shows("C1", root, "One two")
    assert {api.counted()[method] for method in NEWER} == {0, 1}


async def test_a_plain_direct_message_shows_a_reaction_until_its_one_post(line, api, model):
    asked = api.channels["D1"][await line.tell("D1", "hello")]
    exchange = await model.next()
    await exchange.say("One")
    await api.until(lambda: asked.reactions)
    await exchange.reply(" two")
    await line.shows("D1", None, "One two")
    await api.until(lambda: not asked.reactions)
