"""Replies to `async` messages, posted to the key's webhook."""

import base64
import hmac
import time

import pytest
from aiohttp import web

from tests.actions import obey
from tests.channels.admin import send_as_staff
from tests.channels.platforms import File
from tests.options import CARD, SHOW, WITH_OPTIONS
from tests.site import Agent, ok, refused, until

AT_ONCE = {"Retry-After": "0"}


@pytest.fixture
async def agent(site, receiver):
    await site.publish()
    made = ok(await site.admin.post("/api/agents/shop/keys", json={"webhook_url": f"{receiver.url}/replies"}))
    agent = Agent("shop", made["key"], site.client(made["key"]))
    agent.key_id, agent.signing_key = made["id"], base64.b64decode(made["webhook_secret"].removeprefix("whsec_"))
    return agent


def is_signed(request, key):
    webhook_id, timestamp = request.headers["webhook-id"], request.headers["webhook-timestamp"]
    expected = hmac.digest(key, f"{webhook_id}.{timestamp}.".encode() + request.body, "sha256")
    fresh = abs(time.time() - int(timestamp)) < 300
    return fresh and request.headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"


async def delivery(agent, status):
    """Wait until the first message's receipt shows this status of delivery."""

    async def reached():
        found = (await agent.history())[0]["receipt"].get("delivery", {})
        return found.get("status") == status and found

    return await until(reached)


@pytest.mark.both_stores
async def test_only_an_async_reply_is_posted_and_it_is_signed(agent, receiver):
    await agent.ask("blocking", "another")
    receipt = await agent.send("Grüße")
    assert await delivery(agent, "sent") == {"status": "sent"}
    [request] = receiver.requests
    assert request.path == "/replies" and is_signed(request, agent.signing_key)
    body = request.json
    assert (body["type"], body["session_id"], body["reply"]["text"]) == ("reply", "s", "You said: Grüße")
    assert [(each["id"], each["status"]) for each in body["receipts"]] == [(receipt["id"], "answered")]


@pytest.mark.both_stores
async def test_a_failed_post_is_repeated_with_its_id_before_the_next_reply(agent, receiver):
    receiver.plans = ["drop", *(web.Response(status=status, headers=AT_ONCE) for status in (500, 429))]
    await agent.final(await agent.send("one"))
    await agent.send("two")
    requests = await receiver.received(5)
    assert [request.json["reply"]["text"] for request in requests] == ["You said: one"] * 4 + ["You said: two"]
    assert len({request.headers["webhook-id"] for request in requests[:4]}) == 1
    assert all(is_signed(request, agent.signing_key) for request in requests)


async def test_a_redirect_is_not_followed_and_fails_that_reply(agent, receiver):
    receiver.plans = [web.Response(status=307, headers={"Location": f"{receiver.url}/elsewhere"})]
    await agent.send("one")
    assert "307" in (await delivery(agent, "failed"))["error"]
    await agent.send("two")
    assert [request.path for request in await receiver.received(2)] == ["/replies"] * 2


async def test_failures_and_staff_messages_are_posted_too(site, agent, receiver, model):
    model.script = lambda exchange: exchange.fail(401)
    await agent.send("one")
    [failure] = await receiver.received(1)
    assert (failure.json["type"], failure.json["error"]["code"]) == ("error", "model_failed")
    ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/messages", json={"text": "Ann here."}))
    await receiver.until(lambda: b"Ann here." in receiver.requests[-1].body)
    assert (receiver.requests[-1].json["type"], receiver.requests[-1].json["message"]["role"]) == ("message", "staff")


async def test_a_revoked_key_gets_no_more_posts(site, agent, receiver, model):
    model.hold()
    await agent.send("one")
    ok(await site.admin.delete(f"/api/agents/shop/keys/{agent.key_id}"))
    await (await model.next()).reply("Too late.")
    assert "revoked" in (await delivery(await site.key(), "failed"))["error"]
    assert not receiver.requests


async def test_a_secret_of_ones_own_signs_or_is_refused(site, receiver):
    await site.publish()
    secrets = {"a phrase of my own": b"a phrase of my own", "whsec_c2l4dGVlbiBieXRlcyEhIQ": b"sixteen bytes!!!"}
    for count, (secret, key) in enumerate(secrets.items(), 1):
        await (await site.key(webhook_url=receiver.url, webhook_secret=secret)).send("hi", str(count))
        assert is_signed((await receiver.received(count))[-1], key)
    for wrong in (
        {"webhook_url": receiver.url, "webhook_secret": "whsec_this is no base64"},
        {"webhook_secret": "x" * 20},
    ):
        response = await site.admin.post("/api/agents/shop/keys", json=wrong)
        assert "webhook_secret" in refused(response, 422, "invalid_request")


async def test_choices_cards_and_files_are_posted_as_data(agent, receiver, site, model):
    model.script = obey
    await site.publish(**WITH_OPTIONS)
    await agent.send(SHOW)
    reply = (await receiver.received(1))[0].json["reply"]
    assert (reply["text"], reply["cards"]) == ("Which size?", [CARD])
    assert reply["choices"] == (await agent.history())[1]["choices"]

    await send_as_staff(site, "", File("label.txt", "text/plain", b"A label"))
    [file] = (await receiver.received(2))[-1].json["message"]["attachments"]
    assert (await agent.http.get(f"/v1/sessions/s/files/{file['id']}")).content == b"A label"
