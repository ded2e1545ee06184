import asyncio
import json

import jwt
import pytest
from sqlalchemy import func, select, update

from engine.sessions import transcript
from engine.store.tables.usage import quotas as quota_rows
from engine.usage import quotas
from tests.site import ok, refused, until
from tests.visitors import PIXEL, SECRET, Visitor, identity, share, widget


@pytest.fixture
async def site(site):
    await site.publish(persona="The secret persona.")
    return site


def address(text):
    return {"X-Forwarded-For": text}


behind_a_proxy = pytest.mark.parametrize("proxies", ["127.0.0.1"])


@pytest.fixture
def proxies():
    return ""


@pytest.fixture
def settings(settings, proxies):
    return {**settings, "trusted_proxies": proxies}


async def test_one_visitor_reaches_nothing_of_another(site):
    channel = await widget(site)
    ada, bob = Visitor(site, channel), Visitor(site, channel)
    file = ok(await ada.http.post("/files?name=a.png", content=PIXEL))
    refused(await bob.post("mine now", attachments=[file["id"]]), 422, "invalid_request")
    reply = await ada.ask("my order", attachments=[file["id"]])
    assert await bob.history() == []
    await bob.ask("hello")

    assert [message["text"] for message in await bob.history()] == ["hello", "You said: hello"]
    refused(await bob.http.get("/events", params={"session": ada.session}), 404, "no_session")
    refused(await bob.http.get(f"/files/{file['id']}"), 404, "not_found")
    refused(await bob.http.put(f"/ratings/{reply['id']}", json={"rating": "down"}), 404, "not_found")
    refused(await bob.http.get(f"{site.url}/api/sessions/{ada.session}"), 401, "unauthorized")
    refused(await Visitor(site, channel, "short").http.get("/messages"), 401, "unauthorized")
    assert (await ada.http.get(f"/files/{file['id']}")).content == PIXEL


async def test_a_visitor_sees_no_persona_tool_reasoning_tokens_or_cause(site, model):
    model.hold()
    visitor = Visitor(site, channel := await share(site))
    events = await visitor.send("hello")
    step = await model.next()
    await step.delta(reasoning_content="secret reasoning")
    await step.reply_with_call("secret_tool", {"secret": "argument"})
    await (await model.next()).reply("Here you are.")
    await events.next("reply")
    ok(await visitor.post("again"))
    await (await model.next()).fail(401, "secret cause")
    assert (await events.next("error")).data["error"]["message"].startswith("Sorry")
    too_much = await visitor.post("x" * 99_000)
    refused(too_much, 413, "context_too_small")

    page = await visitor.http.get(channel["url"])
    answers = [too_much, await visitor.http.get("/welcome"), await visitor.http.get("/messages"), page]
    seen = json.dumps([event.data for event in events.seen]) + "".join(answer.text for answer in answers)
    assert "Here you are." in seen
    assert not [word for word in ("secret", "token", "usage", "model", "version", "shop") if word in seen]


async def test_refusals_are_the_agents_notices_in_the_visitors_language(site):
    await site.save("new")
    unpublished = Visitor(site, await share(site, "early", agent="new"))
    assert "noch nicht" in refused(await unpublished.post("Hallo", language="de"), 409, "agent_not_published")
    await site.publish(notices={"rate_limited": {"en": "Easy there."}})
    visitor = Visitor(site, await share(site, messages_per_minute=1))
    ok(await visitor.post("one"))
    assert refused(await visitor.post("two"), 429, "rate_limited") == "Easy there."


async def test_the_daily_budget_ends_the_answers_and_the_team_sees_it(site):
    channel = await share(site, daily_tokens=10)
    await Visitor(site, channel).ask("hello")
    assert "tomorrow" in refused(await Visitor(site, channel).post("hello"), 429, "budget_spent")
    assert ok(await site.admin.get("/api/channels/link"))["tokens_today"] == 18


@pytest.mark.both_stores
async def test_new_tokens_and_forged_headers_do_not_get_round_the_limit_of_an_address(site):
    channel = await widget(site, address_messages_per_minute=3)
    answers = await asyncio.gather(*(Visitor(site, channel).post("hi", address(f"192.0.2.{n}")) for n in range(6)))
    assert sorted(answer.status_code for answer in answers) == [200] * 3 + [429] * 3
    assert all(0 < int(answer.headers["retry-after"]) <= 60 for answer in answers if answer.is_error)
    assert len(await site.sessions()) == 3

    store, minute_passes = (
        site.app.engine.store,
        update(quota_rows).values(renews_at=quota_rows.c.renews_at - 61),
    )
    await store.write(lambda conn: conn.execute(minute_passes).rowcount)
    ok(await Visitor(site, channel).post("hi"))
    await store.write(lambda conn: conn.execute(minute_passes).rowcount)
    await store.write(quotas.drop_renewed)
    of_addresses = select(func.count()).where(~quota_rows.c.name.startswith("tokens:"))
    assert await store.read(lambda conn: conn.scalar(of_addresses)) == 1


@behind_a_proxy
async def test_behind_a_trusted_proxy_each_real_address_has_its_own_limit(site):
    channel = await widget(site, address_messages_per_day=1)

    async def status(forwarded):
        return (await Visitor(site, channel).post("hi", address(forwarded))).status_code

    assert [await status("192.0.2.1"), await status("192.0.2.2"), await status("192.0.2.1")] == [200, 200, 429]
    assert await status("198.51.100.7, 192.0.2.1") == 429  # The first part is the visitor's own claim.
    assert await status("::ffff:192.0.2.2") == 429
    assert [await status(f"2001:db8:{end}") for end in ("0:1::1", "0:1::2", "0:2::1")] == [200, 429, 200]


async def test_uploads_are_limited_per_address(site):
    channel = await widget(site, address_upload_megabytes_per_day=1)
    ok(await Visitor(site, channel).http.post("/files", content=b"x" * 600_000))
    refused(await Visitor(site, channel).http.post("/files", content=b"x" * 600_000), 429, "too_many_uploads")


@pytest.mark.both_stores
async def test_a_links_message_limit_counts_all_visitors_and_no_retry(site):
    channel = await share(site, message_limit=2)
    ada, retry = Visitor(site, channel), {"Idempotency-Key": "1"}
    assert ok(await ada.post("one", retry))["receipt"]["id"] == ok(await ada.post("one", retry))["receipt"]["id"]
    ok(await Visitor(site, channel).post("two"))
    refused(await ada.post("three"), 429, "link_used_up")
    await share(site, message_limit=3)
    ok(await ada.post("three"))


async def test_a_link_outlasts_a_save_and_can_be_revoked(site):
    first = await share(site)
    assert first["url"] == f"{site.url}/s/{first['code']}"
    assert (await share(site, title="Help"))["code"] == first["code"] != (await share(site, "other"))["code"]
    visitor = Visitor(site, first)
    events = await visitor.send("hello")
    await events.next("reply")

    second = await share(site, link_secret=None)
    ok(await site.admin.post(f"/api/sessions/{visitor.session}/messages", json={"text": "Too late."}))
    await events.rest()
    assert "Too late." not in [event.data.get("text") for event in events.seen]
    refused(await visitor.http.get("/messages"), 404, "no_such_chat")
    refused(await Visitor(site, {"name": "link"}).post("no code"), 404, "no_such_chat")
    assert [(await visitor.http.get(link["url"])).status_code for link in (first, second)] == [404, 200]


async def test_a_link_expires(site):
    visitor = Visitor(site, channel := await share(site, expires_at="2999-01-01T00:00:00Z"))
    ok(await visitor.post("in time"))
    await share(site, expires_at="2020-01-01T00:00:00+01:00")
    refused(await visitor.post("too late"), 403, "link_expired")
    assert (await visitor.http.get(channel["url"])).status_code == 410


async def test_a_password_guards_everything_and_cannot_be_guessed_quickly(site):
    channel = await share(site, password="Sésame 1", greeting="Inside")
    visitor = Visitor(site, channel)

    async def unlock(password):
        return await visitor.http.post(f"{channel['url']}/unlock", json={"password": password})

    assert "Sésame" not in json.dumps(channel, ensure_ascii=False)
    assert "Inside" not in (await visitor.http.get(channel["url"])).text
    for answer in (visitor.http.get("/welcome"), visitor.post("hi"), visitor.http.post("/files", content=b"x")):
        refused(await answer, 401, "password_required")
    visitor.http.headers["X-Link-Pass"] = ok(await unlock("Sésame 1 "))["link_pass"]
    ok(await visitor.post("hi"))

    await share(site, password="another")
    refused(await visitor.http.get("/messages"), 401, "password_required")
    assert [(await unlock("guess")).status_code for _ in range(6)] == [401] * 5 + [429]
    await share(site, password=None)
    assert await visitor.history()


async def test_a_signed_identity_is_verified_and_has_one_session_on_all_devices(site):
    channel = await widget(site, identity_secret=SECRET)
    phone, anonymous = (
        Visitor(site, channel, identity(42, name="Ada")),
        Visitor(site, channel, "user:42".ljust(32, "0")),
    )
    await phone.ask("hello")
    await anonymous.ask("I am 42")
    assert (await Visitor(site, channel, identity("42", seconds=900)).history())[0]["text"] == "hello"
    signed, unsigned = [await site.app.engine.store.read(transcript.session, v.session) for v in (phone, anonymous)]
    assert (signed.verified_user, signed.user_name, unsigned.verified_user) == ("42", "Ada", None)


async def test_an_identity_that_the_site_did_not_sign_is_refused_with_the_cause(site):
    channel = await widget(site, identity_secret=SECRET)
    causes = {
        identity(secret="x" * 32): "Signature verification failed",
        identity(seconds=-60): "expired",
        identity(""): "sub must have",
        identity(["a"]): "sub must have",
        jwt.encode({"sub": "u-1"}, SECRET, "HS256"): '"exp"',
        jwt.encode({"sub": "u-1", "exp": 2**32}, None, "none"): "alg",
        "ada@shop.example": "segments",
    }
    for token, cause in causes.items():
        assert cause in refused(await Visitor(site, channel, token).post("hi"), 401, "identity_refused")
    without_secret = Visitor(site, await widget(site, "plain"), identity())
    assert "identity_secret" in refused(await without_secret.post("hi"), 401, "identity_refused")
    assert await site.sessions() == []


@pytest.mark.both_stores
async def test_a_thumb_is_stored_with_its_reply_and_version(site):
    visitor = Visitor(site, await share(site))
    reply = await visitor.ask("hello")
    await site.publish(persona="Another.")

    async def rate(rating):
        ok(await visitor.http.put(f"/ratings/{reply['id']}", json={"rating": rating}))
        stored = ok(await site.admin.get(f"/api/sessions/{visitor.session}/ratings"))["ratings"]
        return [(each["reply_id"], each["version"], each["rating"]) for each in stored]

    assert await rate("up") == [(reply["id"], 1, "up")]
    assert await rate("down") == [(reply["id"], 1, "down")]
    assert await rate(None) == []


async def test_origins_are_read_as_people_type_them(site):
    typed = [" HTTPS://Shop.Example/ ", "https://bücher.example:443", "http://localhost:3000", "https://*.shop.example"]
    channel = await widget(site, allowed_origins=typed)
    assert channel["allowed_origins"] == ["https://shop.example", "https://xn--bcher-kva.example", *typed[2:]]
    statuses = {
        "https://shop.example": 200,
        "https://de.shop.example": 200,
        "http://shop.example": 403,
        "https://myshop.example": 403,
        "https://de.shop.example.other.example": 403,
        "null": 403,
    }
    for origin, status in statuses.items():
        assert (await site.client().get("/widget/site/look", headers={"Origin": origin})).status_code == status
    for wrong in ("shop.example", "*", "https://*", "https://shop.example/help", "https://a.example; script-src *"):
        body = {"kind": "widget", "agent": "shop", "allowed_origins": [wrong]}
        assert "allowed_origins" in refused(
            await site.admin.put("/api/channels/site", json=body), 422, "invalid_request"
        )


async def test_another_kind_of_channel_has_no_widget(site):
    await share(site)
    for path in ("/widget/link", "/widget/link/look", "/visitor/missing/welcome"):
        refused(await site.client().get(path), 404, "no_such_chat")


async def test_an_address_holds_only_so_many_streams_and_a_closed_one_frees_its_place(site):
    visitor = Visitor(site, await share(site, address_streams=1))
    events = {"url": "/events", "params": {"session": ok(await visitor.post("hello"))["session"]}}

    async def is_admitted():
        async with visitor.http.stream("GET", **events) as answer:
            return answer.is_success

    async with visitor.http.stream("GET", **events):
        refused(await visitor.http.get(**events), 429, "too_many_streams")
    await until(is_admitted)


async def test_without_previews_a_visitor_gets_the_reply_only_when_it_is_whole(site, model):
    model.hold()
    visitor = Visitor(site, await share(site, previews=False))
    events = {"url": "/events", "params": {"session": ok(await visitor.post("hello"))["session"]}}
    names = []
    async with visitor.http.stream("GET", **events) as answer:
        await (await model.next()).reply("A whole answer")
        async for line in answer.aiter_lines():
            names += line.split()[1:] if line.startswith("event:") else []
            if "reply" in names:
                break
    assert set(names) == {"message", "receipt", "reply"}
