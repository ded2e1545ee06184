"""Kinds of visits. Each makes a session of its own, so that whatever is kept per session shows as growth."""

import asyncio
import secrets
from collections import Counter
from itertools import count

from tests.site import Events, ok
from tests.standins.model import calling
from tests.standins.shop_api import call
from tests.visitors import widget

ENDLESS = "Go on until you are stopped."
DRAFT = {"http_tools": {"orders": ["get_order"]}, "tools": {"till": ["look"]}}


async def script(exchange):
    if exchange.new_input == [ENDLESS]:
        while not exchange.over.is_set():
            await exchange.say("and on ")
            await asyncio.sleep(0.1)
    elif exchange.new_input == ["Fail."]:
        await exchange.fail(400)
    else:
        await asyncio.sleep(0.2)
        await calling(exchange)


class Load:
    def __init__(self, site, telegram):
        self.site = site
        self.telegram = telegram
        self.done = Counter()
        self._chats = count(1)
        self._visitors = site.client()

    async def prepare(self):
        self.agent = await self.site.agent(**DRAFT)
        await self.telegram.connect(self.site, previews=True)
        await widget(self.site)

    async def run(self):
        """For ever, or until a visit goes wrong."""
        pauses = {
            self.tool_calls: 0.5,
            self.long_session: 0.5,
            self.burst: 1,
            self.telegram_chat: 0.5,
            self.widget_visit: 0.5,
            self.stop: 1,
            self.failure: 5,
            self.publish: 5,
        }
        async with asyncio.TaskGroup() as group:
            for visit, pause in pauses.items():
                group.create_task(self._repeat(visit, pause))

    async def tool_calls(self):
        session = secrets.token_hex(8)
        assert await self.agent.ask(call("look", order=1), session) == "look 1: done"
        assert (await self.agent.ask(call("get_order", customer="c", order="7"), session)).startswith("GET /api/")

    async def long_session(self):
        """The one that stays. It is summarised again and again."""
        assert await self.agent.ask("A long question. " * 100, "long")

    async def burst(self):
        session = secrets.token_hex(8)
        receipts = [await self.agent.send(f"Part {number}", session) for number in range(3)]
        assert (await self.agent.final(receipts[-1], session))["status"] == "answered"

    async def telegram_chat(self):
        chat = next(self._chats)
        await self.telegram.deliver(await self.telegram.say(chat, "Hello"))
        await self.telegram.server.until(lambda: "You said: Hello" in self.telegram.texts(chat))

    async def widget_visit(self):
        """The page is closed with its stream open."""
        headers = {"Authorization": f"Bearer {secrets.token_hex(24)}", "X-Forwarded-For": _address()}
        session = ok(await self._visitors.post("/visitor/site/messages", json={"text": "Hi"}, headers=headers))[
            "session"
        ]
        async with self._visitors.stream("GET", f"/visitor/site/events?session={session}", headers=headers) as response:
            assert (await Events(response).next("reply")).data["text"] == "You said: Hi"

    async def stop(self):
        session = secrets.token_hex(8)
        events = await self.agent.stream(ENDLESS, session)
        await events.next("delta", "reset")
        await self.agent.stop(session)
        assert (await events.rest()).data["ending"] == "stopped"
        await events.response.aclose()

    async def failure(self):
        ok(await self.agent.post("Fail.", secrets.token_hex(8)), 502)

    async def publish(self):
        await self.site.publish(persona=f"You help in a shop. {secrets.token_hex(500)}", **DRAFT)

    async def _repeat(self, visit, pause):
        while True:
            await visit()
            self.done[visit.__name__] += 1
            await asyncio.sleep(pause)


def _address():
    """Of a visitor, as a proxy would name it. It is from the range for benchmarks."""
    return f"198.18.{secrets.randbelow(256)}.{secrets.randbelow(256)}"
