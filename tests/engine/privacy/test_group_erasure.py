"""Erasing one person from a group that others wrote in too."""

import pytest

from tests.people import contact, latest_session
from tests.site import ok, until
from tests.standins.telegram import BOT
from tests.traces import traces

pytestmark = pytest.mark.usefixtures("obedient_model")

MARKER, GROUP = "Zq7marker4xk", -1
ADA, BOB = ({"id": id, "is_bot": False, "first_name": name} for id, name in ((7, f"Ada{MARKER}"), (8, "Bob")))


@pytest.fixture
async def write(site, model, telegram):
    model.script = lambda exchange: exchange.reply(f"Noted: {exchange.body['messages'][-1]['content']}")
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    await telegram.connect(site)
    return lambda sender, text: telegram.write(GROUP, f"@{BOT['username']} {text}", sender=sender)


async def erase_ada(site):
    ok(await site.admin.delete(f"/api/contacts/{(await contact(site, channel='line', user_id='7'))['id']}"))


@pytest.mark.both_stores
@pytest.mark.parametrize("archived", [False, True])
async def test_the_others_keep_their_messages_and_replies(site, model, telegram, write, archived):
    await write(BOB, "before")
    await telegram.read(GROUP)
    document = telegram.upload(MARKER.encode(), file_name=f"{MARKER}.txt", mime_type="text/plain")
    await telegram.write(GROUP, caption=f"@{BOT['username']} {MARKER}", document=document, sender=ADA)
    await telegram.read(GROUP, 2)
    await write(BOB, "after")
    await telegram.read(GROUP, 3)
    session = await latest_session(site)
    path, whole = f"/api/sessions/{session}", [each["text"] for each in await site.messages(session)]
    assert ok(await site.admin.post(f"{path}/compact"))["compacted"]
    await site.app.engine.indexer.catch_up()
    expected = {"messages", "history", "events", "file_pieces", "summaries", "message_words"}
    assert await traces(site, MARKER) >= expected

    async def archive():
        return (await site.admin.post(f"{path}/archive")).is_success

    if archived:
        await until(archive)
    await erase_ada(site)
    assert await traces(site, MARKER) == set()
    if archived:
        assert await site.sessions() == []
        ok(await site.admin.post(f"{path}/restore"))
    assert [each["text"] for each in await site.messages(session)] == [*whole[:2], *["[erased]"] * 2, *whole[4:]]
    await write(BOB, "again")
    assert "again" in (await telegram.read(GROUP, 4))[-1]


@pytest.mark.both_stores
async def test_a_message_that_waits_behind_the_erased_ones_turn_is_answered_without_it(site, model, telegram, write):
    model.hold()
    await write(ADA, MARKER)
    await model.next()
    await write(ADA, f"{MARKER} again")
    await write(BOB, "me too")
    await erase_ada(site)
    step = await model.next()
    assert "me too" in str(step.body) and MARKER not in str(step.body)
    await step.reply("Hello Bob")
    assert await telegram.read(GROUP) == ["Hello Bob"]
    assert await traces(site, MARKER) == set()
    assert (await site.sessions())[0]["waiting"] == 0


async def test_a_group_in_which_nobody_else_wrote_goes_whole(site, telegram, write):
    await write(ADA, MARKER)
    await telegram.read(GROUP)
    await erase_ada(site)
    assert await site.sessions() == []


@pytest.mark.parametrize("erased", ["before", "after"])
async def test_an_erased_message_is_not_answered_again_and_a_late_reply_goes_with_it(
    site, model, telegram, write, erased
):
    script, model.script = model.script, lambda exchange: exchange.fail(401)
    for count, (sender, text) in enumerate(((BOB, "hello"), (ADA, MARKER)), 1):
        await write(sender, text)
        await telegram.read(GROUP, count)
    model.script = script
    if erased == "before":
        await erase_ada(site)
    ok(await site.admin.post(f"/api/sessions/{await latest_session(site)}/answer-again"))
    assert (MARKER if erased == "after" else "hello") in (await telegram.read(GROUP, 3))[-1]
    if erased == "after":
        await erase_ada(site)
    assert await traces(site, MARKER) == set()
