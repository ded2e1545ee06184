"""A reply of many parts."""

import threading

import pytest

from engine.messages.notices import notice
from engine.sessions.outbox import STOPPED
from tests.site import ok

RUNAWAY = "Again and **again** and again.\n\n" * 8000


async def test_it_is_rendered_once_and_not_on_the_loop(site, telegram, model):
    await site.publish(greeting=False)
    await telegram.connect(site)
    adapter, threads = (await site.app.channels.require("line")).adapter, []
    render = adapter.render
    adapter.render = lambda text: threads.append(threading.current_thread()) or render(text)
    model.hold()
    await telegram.say(1, "go")
    await (await model.next()).reply("word " * 3000)
    await telegram.delivery("sent")
    assert len(telegram.texts(1)) == 4
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()


async def test_stop_ends_the_unsent_parts_on_every_platform(line, site, model):
    model.hold()
    await line.say(1, "go")
    await (await model.next()).reply(RUNAWAY * 2 + "The end.")
    await line.read(1, 2)
    session = f"/api/sessions/{(await site.sessions())[0]['id']}"
    ok(await site.admin.post(f"{session}/stop"))
    assert await line.delivery("cancelled", "sent") == {"status": "cancelled", "error": STOPPED}
    assert not any("The end." in text for text in line.texts(1))


@pytest.mark.both_stores
@pytest.mark.parametrize("command", ["/stop", "/new"])
async def test_a_command_ends_the_unsent_parts(site, telegram, model, command):
    await site.publish(greeting=False)
    await telegram.connect(site)
    model.hold()
    await telegram.say(1, "go")
    await (await model.next()).reply(RUNAWAY)
    await telegram.read(1, 2)
    await telegram.say(1, command)
    assert (await telegram.delivery("cancelled", "sent"))["error"] == STOPPED
    if command == "/new":
        await telegram.server.until(lambda: telegram.texts(1)[-1] == notice("new_session", "en"))


async def test_a_reply_that_is_stopped_while_it_is_written_sends_only_its_first_part(site, telegram, model):
    await site.publish(greeting=False)
    await telegram.connect(site, previews=True)
    model.hold()
    await telegram.say(1, "go")
    await (await model.next()).delta(content="```\n" + RUNAWAY + "the end so far")
    drafts = telegram.server.calls["sendMessageDraft"]
    await telegram.server.until(lambda: drafts and drafts[-1]["text"].endswith("the end so far"))
    assert drafts[-1]["entities"][0]["type"] == "pre"
    await telegram.say(1, "/stop")
    assert (await telegram.delivery("cancelled", "sent"))["error"] == STOPPED
    assert len(telegram.texts(1)) == 1
