"""What every adapter must do with choices, cards and files: show them, or leave them to the shared fallback."""

import pytest

from engine.messages import Inbound
from engine.messages.notices import notice
from tests.actions import calling, reach, statuses
from tests.channels.admin import send_as_staff
from tests.channels.platforms import GROUP, File, drivers
from tests.options import AS_TEXT, CARD, SHOW

REFUND = calling(amount=189)
CLOSED = notice("choice_closed", "en")


def only_where(feature):
    chosen = [driver for driver in drivers() if getattr(driver, feature)]
    return pytest.mark.parametrize("driver", chosen, ids=lambda driver: driver.label())


@pytest.fixture
async def line(platform, site, refunds):
    await platform.connect(site)
    return platform


async def answer_to(line, text):
    """The chat's last text, once the reply is wholly delivered."""
    await line.say(1, text)
    await line.delivery("sent")
    return line.texts(1)[-1]


async def test_cards_and_choices_are_shown_or_written_and_a_number_presses_only_where_it_was_shown(line):
    await answer_to(line, SHOW)
    if line.shows_parts:
        assert (line.texts(1)[0], line.cards(1), [*line.buttons(1)]) == ("Which size?", [CARD], ["Small", "Large"])
    else:
        assert line.texts(1) == [AS_TEXT]
    assert await answer_to(line, "2") == ("You said: 2" if line.shows_parts else "You said: Large")
    await answer_to(line, SHOW)
    assert await answer_to(line, "small") == "You said: Small"


async def test_a_double_press_confirms_once_even_after_a_restart(line, site, refunds):
    assert "Refund 189 EUR?" in await answer_to(line, REFUND)
    buttons = line.buttons(1)
    await site.restart()
    for label in ("Yes", "Yes", "No"):
        await (line.press(1, buttons[label]) if line.shows_parts else line.say(1, label))
    await reach(site, "done")
    assert refunds.amounts == [189]
    if line.shows_parts:
        await line.server.until(lambda: CLOSED in line.texts(1) and "R-1" in "".join(line.texts(1)))
        last = (await line.stored("user"))[-1]
        assert (last["text"], last["receipt"]["reason"]) == ("No", "choice_closed")


async def test_a_yes_that_was_written_before_the_question_confirms_nothing(line, site, refunds):
    await answer_to(line, REFUND)
    await line.deliver(line.late_event(1, "Yes", seconds=600))
    await line.delivery("sent")
    assert (line.texts(1)[-1], await statuses(site), refunds.calls) == ("You said: Yes", ["confirming"], [])


@only_where("has_groups")
@pytest.mark.parametrize("types", [False, True], ids=["presses", "types"])
async def test_in_a_group_only_the_person_who_was_asked_confirms(line, site, refunds, types):
    await line.say_in_group(1, REFUND)
    await line.delivery("sent")
    yes = line.buttons(GROUP)["Yes"]
    await line.press(GROUP, yes, person=2)
    await line.say_in_group(2, "Yes")
    await reach(site, "confirming")
    await line.server.until(lambda: CLOSED in line.texts(GROUP))
    assert (refunds.calls, [*line.buttons(GROUP)]) == ([], ["Yes", "No"])

    await (line.say_in_group(1, "Yes") if types else line.press(GROUP, yes, person=1))
    await reach(site, "done")
    assert refunds.amounts == [189]
    if not types:
        await line.server.until(lambda: "No" not in line.buttons(GROUP))


async def test_in_a_group_without_user_ids_nobody_confirms(telegram, site, refunds):
    await telegram.connect(site)
    telegram.server.chats[GROUP] = []
    channel, place = await site.app.channels.require("line"), {"address": {"to": "g", "chat": GROUP}, "is_group": True}
    for text in (REFUND, "Yes"):
        await channel.accept([Inbound("g", text, **place)])
        await telegram.delivery("sent")
    assert (await statuses(site), refunds.calls) == (["confirming"], [])


async def test_the_staffs_files_arrive_or_fail_by_name(line, site):
    await answer_to(line, "hello")
    sent = [File("Rückschein 1.txt", "text/plain", b"A label"), File("b.bin", "application/x-bin", bytes(2 << 20))]
    delivery = await send_as_staff(site, "Here you are", *sent)
    assert line.texts(1)[-1] == "Here you are"
    if line.shows_parts:
        assert (delivery, line.files(1)) == ({"status": "sent"}, [(each.name, each.content) for each in sent])
    else:
        error = "The file 'Rückschein 1.txt' was not sent, nor the 1 after it. This channel cannot send files."
        assert delivery == {"status": "failed", "error": error}


@only_where("shows_parts")
async def test_a_file_that_the_platform_refuses_fails_by_name_and_holds_up_nothing(line, site):
    await answer_to(line, "hello")
    line.refuse_program(1)
    delivery = await send_as_staff(site, "", File("setup.exe", "application/octet-stream", b"MZ"))
    assert delivery["status"] == "failed" and delivery["error"].startswith("The file 'setup.exe' was not sent. ")
    assert (await send_as_staff(site, "Sorry"), line.files(1)) == ({"status": "sent"}, [])
