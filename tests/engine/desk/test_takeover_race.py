"""A takeover against a finishing turn, on every channel: no message of the bot starts to go out after it."""

import asyncio

import pytest

from engine.messages.notices import notice
from tests.channels.platforms.livechat import LiveChat
from tests.people import call, latest_session, on_desk, time_passes
from tests.site import ok, until
from tests.visitors import Visitor, share, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

ROUNDS = 8
HANDED_OVER = notice("handed_over", "en")


async def race(site, model, number, text):
    """Finish the held turn and take over, each round with another head start. Gives the session."""
    step = await model.next()
    await step.say(text)
    session = await latest_session(site)

    async def after(milliseconds, action):
        await asyncio.sleep(max(milliseconds, 0) / 1000)
        return await action

    lead = (number - 2) * 4
    _, taken = await asyncio.gather(
        after(-lead, step.end()), after(lead, site.admin.post(f"/api/sessions/{session}/takeover"))
    )
    ok(taken)
    ok(await site.admin.post(f"/api/sessions/{session}/messages", json={"text": "Kim here"}))
    return session


@pytest.mark.both_stores
async def test_on_a_platform(platform, site, model):
    await site.publish(greeting=False)
    await platform.connect(site)
    adapter = (await site.app.channels.current(platform.name)).adapter
    send, taken_over, late = adapter.send, set(), []

    def watched(envelope, part):
        if envelope.outgoing.role == "assistant" and envelope.outgoing.session_key in taken_over:
            late.append(envelope.marker)
        return send(envelope, part)

    adapter.send = watched
    site.app.count = lambda change: change.session.with_staff and taken_over.add(change.session.key)
    model.hold()
    for chat in range(1, ROUNDS + 1):
        await platform.say(chat, "hello")
        await race(site, model, chat - 1, "Bot words. " * 1500)  # Several parts on most platforms.
    for chat in range(1, ROUNDS + 1):
        await platform.server.until(lambda chat=chat: any("Kim here" in text for text in platform.texts(chat)))
        *before, told, answered = platform.texts(chat)
        assert (told, answered[-8:]) == (HANDED_OVER, "Kim here")
        assert all("Bot" in text or "words" in text for text in before)
    assert (len(taken_over), late) == (ROUNDS, [])


@pytest.mark.both_stores
@pytest.mark.parametrize("kind", ["widget", "share", "api"])
async def test_on_a_stream(site, model, kind):
    agent = await site.agent()
    channel = kind != "api" and await (widget if kind == "widget" else share)(site)
    model.hold()
    for number in range(ROUNDS):
        if channel:
            events = await Visitor(site, channel).send("hello")
        else:
            await agent.send("hello", f"s{number}")
            events = await agent.events(f"s{number}", after=0)
        await race(site, model, number, "Bot words.")
        await events.next("ownership")
        since = len(events.seen)
        while (await events.next()).data.get("text") != "Kim here":
            pass
        assert {event.name for event in events.seen[since:]} <= {"receipt", "message"}


async def test_the_agents_handoff_uses_the_platforms_own_transfer_where_there_is_one(platform, site):
    await site.publish(greeting=False, handoff={})
    await platform.connect(site)
    await platform.say(1, call("hand_off", note="Help"))
    assert await platform.read(1) == [HANDED_OVER]
    [waiting] = await on_desk(site, "sessions")
    assert waiting["transferred"] == (platform.kind not in ("telegram", "slack"))

    async def delivered():
        return (await platform.stored("notice"))[-1]["delivery"]["status"] == "sent"

    await until(delivered)


async def test_what_the_agent_writes_as_it_hands_off_is_delivered_before_the_notice(platform, site, model):
    async def script(exchange):
        await exchange.say("Keep your receipt ready.")
        await exchange.reply_with_call("hand_off", {"note": "Help"})

    model.script = script
    await site.publish(greeting=False, handoff={})
    await platform.connect(site, previews=False)
    await platform.say(1, "A person, please")
    assert await platform.read(1, 2) == ["Keep your receipt ready.", HANDED_OVER]


@pytest.mark.parametrize("driver", [LiveChat])
async def test_a_transfer_that_nobody_takes_up_leaves_a_follow_up_and_the_agent_silent(platform, site):
    await site.publish(greeting=False)
    await platform.connect(site)
    await platform.say(1, "Hello")
    await platform.read(1)
    session = await latest_session(site)
    ok(await site.admin.post(f"/api/sessions/{session}/takeover", json={"transfer": True}))
    await time_passes(site)
    assert len(await on_desk(site, "follow_ups")) == 1
    assert ok(await site.admin.get(f"/api/sessions/{session}"))["with_staff"]
