"""Keyboards and cards, where Telegram differs from the other platforms."""

import pytest

from channels.telegram import previews
from tests.actions import calling, reach
from tests.channels.admin import check
from tests.channels.platforms import GROUP
from tests.options import SHOW
from tests.standins.telegram import Refusal, flood


@pytest.fixture
async def line(platform, site, refunds):
    await platform.connect(site)
    return platform


async def test_a_polled_press_is_stored_in_its_order_and_leaves_a_trace(line, api, site, refunds):
    await line.say(1, calling(amount=189))
    await line.delivery("sent")
    yes = line.buttons(1)["Yes"]
    api.queue(line.update(1, "One moment"), line.press_update(1, yes), line.press_update(1, (yes[0], "another app's")))
    await line.connect(site, mode="polling")
    await reach(site, "done")
    await api.until(lambda: [*line.buttons(1)] == ["✓ Yes"] and not api.spinning)
    assert [each["text"] for each in await line.stored("user")][1:] == ["One moment", "Yes"]


async def test_a_groups_preview_becomes_the_question_with_its_keyboard(line, api, site, model, monkeypatch):
    monkeypatch.setattr(previews, "EDIT_SECONDS", 0.01)
    await line.connect(site, previews=True)
    model.hold()
    await line.say_in_group(1, "Refund it")
    await (exchange := await model.next()).say("Gladly.")
    await line.read(GROUP)
    await exchange.reply_with_call("refund", {"amount": 189})
    await line.delivery("sent")
    assert (line.texts(GROUP), [*line.buttons(GROUP)]) == (["Gladly.\n\nRefund 189 EUR?"], ["Yes", "No"])


async def test_a_card_whose_picture_cannot_be_fetched_comes_without_it(line, api):
    api.faults["sendPhoto", 1].append(Refusal(400, "Bad Request: failed to get HTTP URL content"))
    await line.say(1, SHOW)
    await line.delivery("sent")
    assert line.texts(1) == ["Which size?", "Boot\nWarm\nhttps://shop.example/boot"]
    assert [*line.buttons(1)] == ["Small", "Large"]


async def test_a_reply_that_is_stopped_on_its_way_gets_no_buttons_and_its_label_is_no_press(line, api):
    api.faults["sendPhoto", 1].append(flood(600))
    await line.say(1, SHOW)
    await api.until(lambda: api.calls["sendPhoto"])
    await line.say(1, "/stop")
    await line.delivery("cancelled")
    await line.say(1, "small")
    assert (await line.read(1, 2), line.buttons(1)) == (["Which size?", "You said: small"], {})


async def test_the_check_names_a_webhook_that_gets_no_presses(line, api, site):
    api.webhook = {"url": "https://agent.example/hooks/line"}
    api.webhook_info = {"allowed_updates": ["message"]}
    assert "add callback_query" in (await check(site))["detail"]


async def test_a_label_in_reply_presses_only_as_the_next_message_and_only_its_own_question(line, site, refunds):
    async def write(text, **fields):
        await line.write(1, text, **fields)
        await line.delivery("sent")
        return line.buttons(1)["Yes"][0]

    first = await write(calling(amount=1))
    await write("I am not sure yet")
    await write("Yes", reply_to_message=first)
    await write(calling(amount=2))
    await write("Yes", reply_to_message=first)
    await reach(site, "cancelled", "confirming")
    await write("yes", reply_to_message=await write(calling(amount=3)))
    await reach(site, "cancelled", "cancelled", "done")
    assert refunds.amounts == [3]
