"""A visitor, through the API and in a browser."""

import secrets
import time

import jwt
from sqlalchemy import update

from engine.base.units import DAY
from engine.store.tables.sessions import sessions
from tests.site import ok, until

SECRET = "the-site-signs-with-this-0123456789"

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da6364f8cf500f00038601805a347d6b0000000049454e44ae426082"
)


async def share(site, name="link", **settings):
    return ok(await site.admin.put(f"/api/channels/{name}", json={"kind": "share", "agent": "shop", **settings}))


async def widget(site, name="site", **settings):
    channel = {"kind": "widget", "agent": "shop", "allowed_origins": ["https://shop.example"], **settings}
    return ok(await site.admin.put(f"/api/channels/{name}", json=channel))


def identity(user="u-1", secret=SECRET, seconds=600, **claims):
    return jwt.encode({"sub": user, "exp": int(time.time() + seconds), **claims}, secret, "HS256")


class Visitor:
    def __init__(self, site, channel, token=None, **headers):
        self.http = site.client(token or secrets.token_hex(24))
        self.http.base_url = f"{site.url}/visitor/{channel['name']}"
        self.http.headers.update({"X-Link-Code": channel.get("code", ""), **headers})

    async def post(self, text, headers=None, **fields):
        return await self.http.post("/messages", json={"text": text, **fields}, headers=headers)

    async def send(self, text, **fields):
        """Gives the session's events from the start."""
        self.session = ok(await self.post(text, **fields))["session"]
        return await self.http.events("GET", "/events", params={"session": self.session})

    async def ask(self, text, **fields):
        """The first reply of the session."""
        return (await (await self.send(text, **fields)).next("reply")).data

    async def history(self):
        return ok(await self.http.get("/messages"))["messages"]


async def say(scope, text):
    """Type into the chat of a page or a frame, and press Enter."""
    await box(scope).fill(text)
    await box(scope).press("Enter")


def box(scope):
    return scope.locator("textarea")


def bubbles(scope):
    return scope.locator(".chat-bubble")


def finished(scope):
    """The bubbles without that of a running reply, which is there before the model has been asked."""
    return scope.locator(".chat-message:not([aria-busy=true]) .chat-bubble")


def chat(page):
    """The widget's frame."""
    return page.frame_locator("iframe")


def launcher(page):
    return page.locator("button.launcher")


async def is_kept(page, text):
    """Whether the page or one of its frames has stored the text for the next page."""
    holds = "text => { try { return JSON.stringify(sessionStorage).includes(text) } catch {} }"
    return any([await frame.evaluate(holds, text) for frame in page.frames])


async def staff_say(site, session, text):
    """Gives the path of the message."""
    path = f"/api/sessions/{session}/messages"
    return f"{path}/{ok(await site.admin.post(path, json={'text': text}))['id']}"


async def days_pass(site, days):
    older = update(sessions).values(updated_at=sessions.c.updated_at - days * DAY)
    await site.app.engine.store.write(lambda conn: conn.execute(older).rowcount)


async def delivery(site, path):
    return ok(await site.admin.get(f"{path}/delivery"))["delivery"]["status"]


async def until_seen(site, path):
    async def is_seen():
        return await delivery(site, path) == "seen"

    await until(is_seen)
