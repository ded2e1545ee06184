"""What every adapter must do, through its real SDK and against a stand-in for its platform."""

import json
import re
import time

import pytest

from engine.messages.notices import notice
from tests.channels.admin import problem
from tests.channels.platforms import File
from tests.images import dot, pixels, seen
from tests.site import Process, ok, until

PICTURE = dot()


def long_markdown():
    """More than 20,000 characters, in which numbered words show what is lost, doubled or out of order."""
    words = (f"w{number:04}" for number in range(10_000))

    def some(count):
        return " ".join(next(words) for _ in range(count))

    sections = [
        f"## {some(2)}\n\n{some(150)} **{some(60)}** a < b & [{some(9)}](https://example.com/a?b=1&c=2) 😀\n\n"
        f"- {some(20)}\n- `{some(3)}`\n\n> {some(30)}\n\n"
        f"| {some(1)} | {some(1)} |\n|---|---|\n| {some(2)} | {some(2)} |\n\n"
        "```python\n" + "\n".join(some(10) for _ in range(40)) + "\n```"
        for _ in range(5)
    ]
    return "\n\n".join([*sections, "The end"])


async def test_a_redelivery_changes_nothing_even_after_a_restart(line, site, model):
    body = await line.say(1, "hello")
    await line.deliver(body)
    await line.delivery("sent")
    await site.restart()
    await line.deliver(body)
    await line.say(1, "hello")

    assert await line.read(1, 2) == ["You said: hello"] * 2
    assert len(await line.stored("user")) == len(model.exchanges) == 2


async def test_credentials_work_as_they_are_pasted(platform, site):
    await site.publish(greeting=False)
    tokens = {name: value for name, value in platform.settings().items() if value in platform.secrets()}
    await platform.connect(site, **{name: f" {value}\n" for name, value in tokens.items() if name != "webhook_secret"})
    await platform.say(1, "hello")
    assert await platform.read(1) == ["You said: hello"]


async def test_chats_do_not_mix(line, site):
    for chat in (1, 2):
        await line.say(chat, f"I am {chat}")
    assert [await line.read(chat) for chat in (1, 2)] == [["You said: I am 1"], ["You said: I am 2"]]
    assert len(await site.sessions()) == 2


@pytest.mark.parametrize(("mode", "replies"), [("QUEUE", ["First", "Second"]), ("APPEND", ["Second"])])
async def test_a_burst_is_merged(line, site, model, mode, replies):
    await site.publish(greeting=False, message_mode=mode)
    model.hold()
    await line.say(1, "one")
    first = await model.next()
    await line.say(1, "two")
    await line.say(1, "three")
    await first.reply("First")
    second = await model.next()
    assert second.texts() == ["one", "two", "three"]
    await second.reply("Second")

    await line.delivery("sent")
    assert line.texts(1) == replies
    assert [message["receipt"]["status"] for message in await line.stored("user")] == ["answered"] * 3


async def test_a_waiting_message_over_the_cap_is_refused_with_a_notice(line, model):
    model.hold()
    await line.say(1, "one")
    first = await model.next()
    await line.say(1, "x" * 8193)
    await line.say(1, "y" * 8192)
    assert await line.read(1) == [notice("message_too_long", "en")]

    await first.reply("First")
    assert (await model.next()).new_input == ["y" * 8192]
    assert (await line.stored("user"))[1]["receipt"]["status"] == "refused"


async def test_an_agent_that_was_never_published_only_sends_a_notice(platform, site, model):
    await site.save()
    await platform.connect(site)
    await platform.say(1, "hello")
    assert await platform.read(1) == [notice("agent_not_published", "en")]
    assert not model.exchanges


async def test_the_greeting_comes_once_and_first(line, site):
    await site.publish()
    await line.say(1, "one")
    await line.read(1, 2)
    await line.say(1, "two")
    greeting, *replies = await line.read(1, 3)
    assert "AI" in greeting
    assert replies == ["You said: one", "You said: two"]


async def test_a_long_markdown_reply_arrives_whole_and_in_order(line, model):
    markdown = long_markdown()
    assert len(markdown) > 20_000
    model.hold()
    await line.say(1, "Tell me everything")
    await (await model.next()).reply(markdown)

    assert await line.delivery("sent", "failed") == {"status": "sent"}
    arrived = "\n".join(line.texts(1))
    assert re.findall(r"w\d{4}", arrived) == re.findall(r"w\d{4}", markdown)
    assert arrived.count("a < b &") == arrived.count("😀") == 5


async def test_a_rate_limit_is_waited_out(line):
    line.throttle(1, seconds=1)
    began = time.monotonic()
    await line.say(1, "hello")
    assert await line.delivery("sent", "failed") == {"status": "sent"}
    assert line.texts(1) == ["You said: hello"]
    assert time.monotonic() - began >= 0.5


@pytest.mark.parametrize("arrives", [True, False], ids=["arrived", "lost"])
async def test_a_send_with_an_unknown_outcome_is_never_lost(line, arrives):
    line.drop(1, arrives=arrives)
    await line.say(1, "hello")
    delivery = await line.delivery("sent", "failed", "unconfirmed")

    assert delivery["status"] == "sent"
    assert delivery.get("resent", False) is not line.finds_markers
    assert line.texts(1) == ["You said: hello"] * (2 if arrives and not line.finds_markers else 1)


async def test_a_revoked_token_is_reported_and_a_new_one_delivers_what_failed(line, site, model):
    model.hold()
    await line.say(1, "hello")
    exchange = await model.next()
    line.revoke()
    await exchange.reply("Here")
    assert (await line.delivery("failed"))["error"]

    await until(lambda: problem(site))
    await line.connect(site)
    assert await line.read(1) == ["Here"]
    assert not await problem(site)


async def test_replies_that_are_undelivered_at_a_restart_arrive_in_order(line, site):
    line.outage(True)
    await line.say(1, "one")
    await line.delivery("pending", "sending")
    await line.say(1, "two")
    await line.delivery("pending")
    await site.stop()
    line.outage(False)
    await site.start()

    await line.delivery("sent")
    assert line.texts(1) == ["You said: one", "You said: two"]


async def test_kill_before_delivery_loses_nothing_and_no_secret_is_logged(platform, model, settings):
    """One test for both, since a process is slow to start."""
    async with Process(model, **settings, log_level="debug").running() as process:
        await process.publish(greeting=False)
        saved = await platform.connect(process)
        platform.outage(True)
        await platform.say(1, "one", File("note.txt", "text/plain", b"A note"))
        await platform.delivery("pending", "sending")
        await process.kill()
        platform.outage(False)
        await process.start()
        await platform.delivery("sent")
        assert len(platform.texts(1)) == len(model.exchanges) == 1

        platform.drop(2, arrives=False)
        await platform.say(2, "two")
        await platform.delivery("sent")
        await platform.post(platform.forgeries(platform.event(1, "forged"))[0])
        platform.revoke()
        await platform.say(1, "three")
        await platform.delivery("failed", index=1)
        check = await process.admin.post("/api/channels/line/check")
        shown = [saved, check.text, await platform.stored("user"), ok(await process.admin.get("/api/channels"))]

    assert "Traceback" not in process.log
    everything = process.log + json.dumps([shown, [exchange.body for exchange in model.exchanges]])
    assert [secret for secret in platform.secrets() if secret in everything] == []


async def test_a_forged_webhook_gets_401_and_stores_nothing(line, site):
    body = line.event(1, "hello")
    for hook in line.forgeries(body):
        assert (await line.post(hook)).status_code == 401, hook
    assert await site.sessions() == []

    await line.deliver(body)
    assert await line.read(1) == ["You said: hello"]


async def test_a_signed_but_unreadable_or_unwanted_webhook_gets_200(line, site):
    for body in (b"", b"{", b"\xff\xfe", b"[]", b"null", b"{}", b'{"message": 1}', b"[" * 5000, *line.unwanted()):
        await line.deliver(body)
    assert await site.sessions() == []


async def test_text_that_cannot_be_stored_is_still_answered(line):
    await line.say(1, "a\x00b")
    assert await line.read(1) == ["You said: a\ufffdb"]


async def test_a_blocked_or_throttled_chat_holds_up_no_other(line):
    line.block(1)
    await line.say(1, "hello")
    assert (await line.delivery("failed"))["error"]
    line.throttle(2, seconds=600)
    await line.say(2, "hello")
    await line.say(3, "hello")
    assert await line.read(3) == ["You said: hello"]
    assert line.texts(1) == []


async def test_a_channel_changes_and_stops_without_a_restart(line, site, model):
    await site.publish("other", persona="You are another.", greeting=False)
    await line.connect(site, agent="other")
    await line.say(1, "hello")
    await line.read(1)
    assert "You are another." in model.exchanges[0].system

    assert (await site.admin.delete("/api/channels/line")).is_success
    assert (await line.post(line.signed(line.event(1, "anyone?")))).status_code == 404


async def test_a_picture_and_a_file_reach_the_model(line, site, model):
    await site.profile(inputs=["image", "file"])
    await site.publish(greeting=False)
    await line.say(1, "look", File("dot.png", "image/png", PICTURE))
    await line.read(1)
    await line.say(2, "read", File("note.txt", "text/plain", b"The code is 4711."))
    await line.read(2)

    picture, note = (json.dumps(exchange.messages) for exchange in model.exchanges)
    assert "look" in picture
    assert pixels(*seen(model.exchanges[0])) == pixels(PICTURE)
    assert "The code is 4711." in note
