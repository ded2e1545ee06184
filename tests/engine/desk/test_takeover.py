"""The staff take a session over, and hand it back."""

import asyncio

import pytest
from aiohttp import web

from engine.models.protocols.request import STAFF
from tests.site import ok
from tests.standins.model import echo

pytestmark = pytest.mark.both_stores

NOTICE = "A member of our team is taking over this conversation."


async def as_staff(site, action, **body):
    return ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/{action}", json=body))


@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_takeover_ends_the_turn_and_handback_starts_none(site, model, mode):
    agent = await site.agent(message_mode=mode)
    model.hold()
    blocking = asyncio.create_task(agent.post("one"))
    step = await model.next()
    await step.say("Half")
    waiting = await agent.stream("two")
    await as_staff(site, "takeover")
    await step.over.wait()

    meanwhile = ok(await agent.post("three"))
    for result in (ok(await blocking), meanwhile):
        assert (result["receipt"]["status"], result["reply"]) == ("with_staff", None)
    assert ((await waiting.rest()).data["receipt"]["status"], waiting.text) == ("with_staff", "")
    await as_staff(site, "messages", text="I have refunded it.")
    assert (await as_staff(site, "handback"))["reply_id"] is None
    assert [message["role"] for message in await agent.history()] == ["user", "user", "user", "staff"]

    model.script = echo
    assert await agent.ask("four") == "You said: four"
    _, after = model.exchanges
    assert after.texts() == ["one", "two", "three", STAFF, "four"]
    assert after.texts("assistant") == ["I have refunded it."]


async def test_takeover_cancels_unsent_replies_while_notices_and_staff_messages_go_out(site, receiver):
    await site.publish()
    agent = await receiver.agent(site)
    receiver.plans = [web.Response(status=503, headers={"Retry-After": "3600"})]
    for text in ("one", "two"):
        await agent.final(await agent.send(text))
    await receiver.until(lambda: receiver.attempts)
    for _ in range(2):
        await as_staff(site, "takeover")
    await as_staff(site, "messages", text="Hello, this is Kim.")
    assert await receiver.has(2) == [NOTICE, "Hello, this is Kim."]
    assert [m["delivery"]["status"] for m in await agent.history() if m["role"] == "assistant"] == ["cancelled"] * 2
