"""Choices and cards, where the help desks differ from the other platforms."""

import pytest

from tests.actions import calling, reach
from tests.channels.admin import with_staff
from tests.channels.platforms.livedesk import Chatwoot, LiveDesk
from tests.channels.rounds import a_round
from tests.options import AS_TEXT, SHOW


@pytest.fixture
def driver():
    return Chatwoot


@pytest.fixture
async def line(platform, site, refunds):
    await platform.connect(site)
    return platform


async def test_an_inbox_other_than_the_widget_gets_numbers(line, api):
    api.channel = "Channel::Email"
    await line.say(1, SHOW)
    await line.delivery("sent")
    await line.say(1, "2")
    assert await line.read(1, 2) == [AS_TEXT, "You said: Large"]


async def test_a_card_without_a_link_is_text_and_no_template(line):
    await line.say(1, calling("show_options", text="Look", choices=["More"], cards=[{"title": "{{contact}}"}]))
    await line.delivery("sent")
    assert (line.texts(1), [*line.buttons(1)]) == (["Look", "**{\u2060{contact}}**"], ["More"])


async def test_a_missed_press_is_caught_up_on_once(line, api, site, refunds):
    await line.say(1, calling(amount=189))
    await line.delivery("sent")
    late = api.submit(1, *line.buttons(1)["Yes"])
    await a_round(site)
    await reach(site, "done")
    await line.tell(late)
    assert (refunds.amounts, len(await line.stored("user"))) == ([189], 2)


@pytest.mark.parametrize("driver", [LiveDesk])
async def test_the_echo_of_numbered_choices_is_no_takeover_after_a_restart(line, api, site):
    await line.say(1, SHOW)
    await line.delivery("sent")
    await site.restart()
    await line.tell(api.created(1))
    assert not await with_staff(site)
