"""A small shop's installation with something of every kind, and the look at whether all of it still works."""

import base64
import secrets

from tests import knowledge
from tests.accounts import PASSWORD, browser, member
from tests.engine.chats.chats import Chat
from tests.site import Agent, ok, until
from tests.skill_files import skill_md
from tests.standins.shop_api import TOKEN, call
from tests.visitors import PIXEL, Visitor, share, widget

MODEL_KEY = "sk-the-shops-model-key"
DOCUMENT = "Bicycles can be returned within thirty days."
CHAT = 7
UNDELIVERED = "You said: Where is my parcel?"


async def fill(site, outside):
    """Gives what the users hold."""
    admin = site.admin
    await site.profile(api_key=MODEL_KEY, inputs=["image"])
    await outside.shop.register(site)
    ok(await knowledge.upload(site, "returns.md", f"# Returns\n\n{DOCUMENT}"))
    ok(await admin.put("/api/skills/returns", content=skill_md()))
    await site.publish(persona="The first persona.")
    await site.publish(inputs=["image"], knowledge=["help"], skills=["returns"], http_tools={"orders": ["get_order"]})
    key = ok(await admin.post("/api/agents/shop/keys", json={"webhook_url": outside.receiver.url}))
    agent = Agent("shop", key["key"], site.client(key["key"]))

    await agent.ask("An old question, grüße 🚲", "old")
    [old] = await site.sessions()
    ok(await admin.post(f"/api/sessions/{old['id']}/archive"))
    picture = {"name": "saddle.png", "data": base64.b64encode(PIXEL).decode()}
    await agent.ask("My saddle is broken", attachments=[picture], user="ada")
    await agent.ask(call("get_order", customer="ada", order="1"))

    link, visitor_token = await share(site), secrets.token_hex(24)
    await widget(site)
    await Visitor(site, link, visitor_token).ask("Are you open?")

    owner = await member(site, "owner")
    token = ok(await owner.post("/api/me/tokens", json={"label": "script", "scopes": ["read", "chat"]}))["token"]
    chat = await Chat.start(site, owner, {"api_key": MODEL_KEY})
    await chat.ask("A private thought")
    registration = {"redirect_uris": ["https://app.example/back"], "token_endpoint_auth_method": "client_secret_post"}
    client = ok(await site.client().post("/oauth/register", json=registration), 201)

    telegram = outside.telegram
    await telegram.connect(site)
    await telegram.say(CHAT, "Hello")
    await telegram.server.until(lambda: "You said: Hello" in telegram.texts(CHAT))
    sends = len(telegram.server.calls["sendMessage"])
    telegram.outage(True)
    await telegram.say(CHAT, "Where is my parcel?")
    await telegram.server.until(lambda: len(telegram.server.calls["sendMessage"]) > sends)
    await until(lambda: _found(site, "parcel"))
    return {
        "key": key["key"],
        "archive": old["id"],
        "link": {"name": link["name"], "code": link["code"]},
        "visitor_token": visitor_token,
        "account_token": token,
        "chat": chat.id,
        "oauth_client": {name: client[name] for name in ("client_id", "client_secret")},
    }


async def check(outside, held, restored=False, **settings):
    """Starts a server with these settings."""
    outside.telegram.server.chats[CHAT] = []
    async with outside.site(**settings).running() as site:
        assert ok(await site.admin.post("/api/resume", json={}))["resumed"] == restored
        await _check(site, outside, held)


async def _check(site, outside, held):
    admin, agent = site.admin, Agent("shop", held["key"], site.client(held["key"]))
    assert await outside.telegram.read(CHAT) == [UNDELIVERED]

    versions = ok(await admin.get("/api/agents/shop/versions"))["versions"]
    assert sorted(each["version"] for each in versions) == [1, 2]
    first, *_ = history = await agent.history()
    assert [message["role"] for message in history] == ["user", "assistant"] * 2
    assert (await agent.http.get(f"/v1/sessions/s/files/{first['attachments'][0]['id']}")).content == PIXEL
    assert len(await _found(site, "saddle")) == 1
    assert DOCUMENT in (await knowledge.texts(site, "returning a bicycle"))[0]

    assert await agent.ask(call("get_order", customer="ada", order="2")) == "GET /api/customers/ada/orders/2"
    asked = outside.model.exchanges[-1]
    assert asked.headers["Authorization"] == f"Bearer {MODEL_KEY}" and "My saddle is broken" in asked.texts()[0]
    assert "How to take a bike back." in asked.system
    assert outside.shop.seen[-1].headers["Authorization"] == TOKEN
    await agent.send("A new tandem", "new")
    assert await outside.receiver.has(1) == ["You said: A new tandem"]

    ok(await admin.post(f"/api/sessions/{held['archive']}/restore"))
    assert (await agent.history("old"))[0]["text"] == "An old question, grüße 🚲"

    visitor = Visitor(site, held["link"], held["visitor_token"])
    assert [message["text"] for message in await visitor.history()] == ["Are you open?", "You said: Are you open?"]
    ok(await browser(site).post("/api/sign-in", json={"email": "owner@example.com", "password": PASSWORD}))
    chat = Chat(site.client(held["account_token"]), held["chat"])
    assert (await chat.said())[0] == ("A private thought", "answered")
    assert (await site.client().post("/oauth/revoke", data={"token": "none", **held["oauth_client"]})).is_success


async def _found(site, word):
    return ok(await site.admin.get("/api/search/sessions", params={"q": word}))["sessions"]
