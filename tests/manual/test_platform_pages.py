"""The how-to pages about chat platforms. Each command is given the stand-in's address as `api_url`."""

import re
import sys

import pytest
from aiohttp import web

import channels
from channels.config import kinds
from tests.actions import obey
from tests.channels.platforms.livechat import LiveChat, make_reachable
from tests.channels.platforms.livedesk import Chatwoot, LiveDesk
from tests.channels.platforms.slack import EventsApi, SocketMode
from tests.channels.platforms.telegram import HEADER, Telegram
from tests.manual.reader import follows
from tests.options import AS_TEXT, SHOW, WITH_OPTIONS
from tests.site import ok, until
from tests.standins.base import StandIn
from tests.standins.livechat import ACCOUNT, CLIENT, ORGANIZATION


def aim_at(reader, platform):
    reader.instead["--agent shop"] = f"--agent shop api_url={platform.server.url}"


async def assert_it_answers(platform, chat):
    await platform.server.until(lambda: "You said: Hello" in platform.texts(chat))


async def post(site, url, body, headers=None):
    response = await site.client().post(
        url, content=body, headers={"Content-Type": "application/json", **(headers or {})}
    )
    assert response.status_code == 200, response.text


@follows("docs/how-to/connect-telegram.md")
async def test_telegram_answers_by_polling_and_by_webhook(reader, site, started):
    telegram = await started(Telegram())
    server = telegram.server
    aim_at(reader, telegram)
    assert "https://t.me/" in await reader.runs_and_enters(bot_token=server.token)
    server.queue(telegram.update(1, "Hello"))
    await assert_it_answers(telegram, 1)

    site.settings["public_url"] = "https://agent.example.com"  # Telegram takes nothing less. It is never called.
    await site.restart()
    await reader.runs_and_enters()
    webhook = await server.until(lambda: server.webhook)
    await post(site, reader.adapted(webhook["url"]), telegram.event(2, "Hello"), {HEADER: webhook["secret_token"]})
    await assert_it_answers(telegram, 2)


@follows("docs/how-to/connect-slack.md")
async def test_slack_answers_in_socket_mode_and_by_the_events_api(reader, site, started):
    slack = await started(SocketMode())
    server = slack.server
    aim_at(reader, slack)
    await reader.runs_and_enters(bot_token=server.bot_token, app_token=server.app_token)
    await slack.say(1, "Hello")
    await assert_it_answers(slack, 1)

    await reader.runs_and_enters(signing_secret=server.signing_secret)
    await server.until(lambda: not server.sockets)
    hook = EventsApi.signed(slack, slack.event(2, "Hello"))
    await post(site, reader.adapted(re.search(r"Request URL to `(.*?)`", reader.page)[1]), hook.body, hook.headers)
    await assert_it_answers(slack, 2)


@follows("docs/how-to/connect-livechat.md")
async def test_livechat_gets_a_bot_that_answers(reader, site, started):
    livechat = await started(LiveChat())
    server = livechat.server
    aim_at(reader, livechat)
    reader.instead |= {"ACCOUNT": ACCOUNT, "ORGANIZATION": ORGANIZATION, "CLIENT": CLIENT}
    await make_reachable(site)
    await reader.runs_and_enters(access_token=server.access_token)
    await livechat.ready()
    [webhook] = [webhook for webhook in server.webhooks if webhook["action"] == "incoming_event"]
    chat = server.chat(1)
    await post(site, webhook["url"], server.body(webhook, chat, chat.add(chat.customer, text="Hello")))
    await assert_it_answers(livechat, 1)


@follows("docs/how-to/connect-a-help-desk.md")
async def test_chatwoot_and_livedesk_answer(reader, site, started):
    chatwoot, livedesk = await started(Chatwoot()), await started(LiveDesk())
    await make_reachable(site)
    reader.instead["https://chatwoot.example.com"] = chatwoot.server.url
    token = chatwoot.server.access_token
    await reader.runs_and_enters(access_token=token)
    await chatwoot.ready()
    hook = chatwoot.signed(chatwoot.event(1, "Hello"))
    await post(site, chatwoot.server.bot["outgoing_url"], hook.body, hook.headers)
    await assert_it_answers(chatwoot, 1)

    aim_at(reader, livedesk)
    key, secret = livedesk.server.api_key, livedesk.server.api_secret
    printed = await reader.runs_and_enters(api_key=key, api_secret=secret)
    await post(site, re.search(r"webhook_url: (\S+)", printed)[1], livedesk.event(1, "Hello"))
    await assert_it_answers(livedesk, 1)


@pytest.fixture
def own_channels(reader, monkeypatch):
    """Makes the reader's folder `channels` part of that package."""
    monkeypatch.setattr(channels, "__path__", [*channels.__path__, str(reader.folder / "channels")])
    yield
    kinds.cache_clear()
    for name in ("channels.pigeon", "channels.pigeon.adapter"):
        sys.modules.pop(name, None)


@follows("docs/how-to/add-a-platform.md")
async def test_a_new_folder_is_a_new_platform(reader, site, model, own_channels):
    reader.saves("channels/pigeon/__init__.py")
    reader.saves("channels/pigeon/adapter.py")
    kinds.cache_clear()
    server, replies = StandIn(), []

    async def send(request):
        replies.append(await request.json())
        server.changed()
        return web.Response()

    server.app.router.add_post("/send", send)
    async with server:
        channel = {"kind": "pigeon", "agent": "shop", "api_url": server.url, "secret": "between-us"}
        ok(await site.admin.put("/api/channels/loft", json=channel))
        letter = {"id": 1, "chat": 7, "text": "hello"}
        ok(await site.client().post("/hooks/loft", json=letter), 401)
        ok(await site.client().post("/hooks/loft", json=letter, headers={"X-Secret": "between-us"}))
        assert await server.until(lambda: replies) == [{"chat": "7", "text": "You said: hello"}]

        async def answer(text):
            before = len(replies)
            letter = {"id": before + 1, "chat": 7, "text": text}
            ok(await site.client().post("/hooks/loft", json=letter, headers={"X-Secret": "between-us"}))
            await server.until(lambda: replies[before:])
            await until(is_delivered)
            return replies[-1]["text"]

        async def is_delivered():
            asked = (await site.messages((await site.sessions())[0]["id"]))[-2]
            return asked["receipt"]["delivery"]["status"] == "sent"

        model.script = obey
        await site.publish(greeting=False, **WITH_OPTIONS)
        assert [await answer(SHOW), await answer("2")] == [AS_TEXT, "You said: Large"]
