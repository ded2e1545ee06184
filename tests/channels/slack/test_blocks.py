"""Buttons, cards and files, where Slack differs from the other platforms."""

import pytest

from channels.slack import previews, uploads
from tests.actions import calling
from tests.channels.admin import send_as_staff
from tests.channels.platforms import GROUP, File
from tests.options import CARD, SHOW
from tests.standins.slack import Refusal


@pytest.fixture
async def line(platform, site, refunds):
    await platform.connect(site)
    return platform


async def test_buttons_follow_a_streamed_question_and_arrive_once_after_a_lost_answer(
    line, api, site, model, monkeypatch
):
    monkeypatch.setattr(previews, "APPEND_SECONDS", 0.05)
    await line.connect(site, previews=True)
    model.hold()
    await line.say_in_group(1, "Refund it")
    await (exchange := await model.next()).say("Gladly.")
    await line.read(GROUP)
    api.next_call("chat.postMessage", "arrived")
    await exchange.reply_with_call("refund", {"amount": 189})
    assert await line.delivery("sent") == {"status": "sent"}
    assert (line.texts(GROUP), [*line.buttons(GROUP)]) == (["Gladly.\n\nRefund 189 EUR?"], ["Yes", "No"])
    assert api.counted()["chat.postMessage"] == 1


async def test_cards_ping_nobody_and_their_links_are_no_presses(line, api):
    await line.say(1, calling("show_options", text="Look", cards=[CARD, CARD | {"title": "<!here> & <@U1>"}]))
    await line.delivery("sent")
    assert [card["title"] for card in line.cards(1)] == ["Boot", "`<!here> & <@U1>`"]
    message = api.posts("D1")[-1]
    await line.press(1, (message, message.blocks[0]["elements"][0]["actions"][0]))
    assert len(await line.stored("user")) == 1


async def test_cards_that_slack_refuses_come_as_text(line, api):
    api.next_call("chat.postMessage", None)
    api.next_call("chat.postMessage", Refusal("invalid_blocks", errors=["downloading image failed"]))
    await line.say(1, SHOW)
    await line.delivery("sent")
    assert line.texts(1) == ["Which size?", "*Boot*\nWarm\nhttps://shop.example/boot"]
    assert [*line.buttons(1)] == ["Small", "Large"]


async def test_a_file_that_never_shows_or_lacks_its_scope_fails(line, api, site, monkeypatch):
    monkeypatch.setattr(uploads, "SHARING_PAUSES", (0,))
    await line.say(1, "hello")
    await line.delivery("sent")
    label, api.shares_files = File("label.txt", "text/plain", b"A label"), False
    assert "'label.txt' was not sent. Slack took it, but" in (await send_as_staff(site, "", label))["error"]
    api.scopes.remove("files:write")
    assert "missing_scope (files:write)" in (await send_as_staff(site, "", label))["error"]
