"""Quick replies, cards and files, where LiveChat differs from the other platforms."""

import pytest

from tests.actions import calling, reach
from tests.channels.admin import send_as_staff
from tests.channels.platforms import File
from tests.channels.rounds import a_round


@pytest.fixture
async def line(platform, site, refunds):
    await platform.connect(site)
    return platform


async def test_a_missed_press_is_caught_up_on_and_another_apps_button_is_a_message(line, site, refunds):
    await line.say(1, calling(amount=189, order="A-17"))
    await line.delivery("sent")
    assert line.texts(1) == ["Refund 189 EUR?", "• order: A-17"]
    event, yes = line.buttons(1)["Yes"]
    await line.press(1, (event, {"text": "Shipping", "postback_id": "topic"}))
    assert (await line.read(1, 3))[-1] == "You said: Shipping"
    line.press_event(1, (event, yes))
    await a_round(site)
    await reach(site, "done")
    assert refunds.amounts == [189]


async def test_a_refused_rich_message_comes_as_text_and_a_large_file_is_not_uploaded(line, api, site):
    api.faults["send_event"] = "validation"
    await line.say(1, calling(amount=189))
    await line.delivery("sent")
    assert line.texts(1) == ["Refund 189 EUR?\n• Yes\n• No"]
    delivery = await send_as_staff(site, "", File("film.mp4", "video/mp4", bytes((10 << 20) + 1)))
    assert delivery["error"] == "The file 'film.mp4' was not sent. This channel takes files of up to 10 MB."
