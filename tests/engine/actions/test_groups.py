"""In a group, the person who asked for a call is the one who confirms it."""

import pytest

from tests.actions import calling, draft, listed, obey, reach
from tests.channels.platforms import GROUP
from tests.site import ok


async def press_yes(telegram, person):
    await telegram.server.until(lambda: "Yes" in telegram.buttons(GROUP))
    await telegram.press(GROUP, telegram.buttons(GROUP)["Yes"], person)


@pytest.mark.both_stores
@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_a_turn_takes_one_persons_messages(site, model, till, telegram, mode):
    await site.publish(**draft(confirm=True), greeting=False, message_mode=mode)
    await telegram.connect(site)
    model.hold()
    await telegram.say_in_group(1, "Hello")
    first = await model.next()
    await telegram.say_in_group(1, calling(amount=5))
    await telegram.say_in_group(2, "Nice weather")
    model.script = obey
    await obey(first)
    await telegram.delivery("sent")
    await press_yes(telegram, 2)
    await reach(site, "confirming")
    await telegram.say_in_group(1, "Yes")
    await reach(site, "done")
    assert till.amounts == [5]


@pytest.mark.both_stores
async def test_a_call_that_follows_an_outcome_is_confirmed_by_whose_action_that_was(site, model, till, telegram):
    rules = {"till": {"refund": {"approve": True}, "cancel": {"confirm": True}}}
    await site.publish(**draft() | {"actions": rules}, greeting=False)
    await telegram.connect(site)
    for person, text in ((1, calling(amount=5)), (2, "Nice weather")):
        await telegram.say_in_group(person, text)
        await reach(site, "approving")
    model.script = lambda exchange: exchange.reply_with_call("cancel", {"order": "7"})
    ok(await site.admin.post(f"/api/actions/{(await listed(site))[0]['id']}/approve"))
    await reach(site, "done", "confirming")
    model.script = obey
    await press_yes(telegram, 2)
    await reach(site, "done", "confirming")
    await press_yes(telegram, 1)
    await reach(site, "done", "done")
