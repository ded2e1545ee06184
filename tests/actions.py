"""A shop whose refunds have a rule, and a model that makes whatever calls a message asks for."""

import asyncio
import json
import re

import pytest
from aiohttp import web
from sqlalchemy import update

from engine.store.tables.actions import actions
from tests.site import ok, until
from tests.standins.base import StandIn

_TASK = re.compile(r"<briefing task>\n(.*?)\n</briefing>", re.DOTALL)
_ARGUMENTS = {
    "amount": {"place": "field", "required": False, "accepts": {}},
    "order": {"place": "field", "required": False},
    "customer": {"place": "field", "required": False},
}
TOOLS = {
    name: {"description": f"{name.title()} an order.", "method": "POST", "path": f"/{name}", "arguments": _ARGUMENTS}
    for name in ("refund", "cancel")
}
BY_USER = {"till": {"refund": {"customer": {"verified": "user"}}}}


class Till(StandIn):
    """The shop's own API. `calls` has each body that it got. It answers with `status`, once `free` is set."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/{tool}", self._take)
        self.calls, self.status, self.free = [], 200, asyncio.Event()
        self.free.set()

    @property
    def amounts(self):
        return [call.get("amount") for call in self.calls]

    async def register(self, site):
        ok(await site.admin.put("/api/http-apis/till", json={"url": self.url, "tools": TOOLS}))

    async def _take(self, request):
        self.calls.append(await request.json() if request.can_read_body else {})
        self.changed()
        await self.free.wait()
        return web.json_response({"receipt": f"R-{len(self.calls)}"}, status=self.status)


@pytest.fixture
async def till(site, model):
    """`tests/conftest.py` offers it to every test."""
    model.script = obey
    async with Till() as server:
        await server.register(site)
        yield server


def draft(**rule):
    """The fields of a draft whose refunds have this rule."""
    return {"http_tools": {"till": list(TOOLS)}, "actions": {"till": {"refund": rule}}}


def calling(tool="refund", **arguments):
    """A line that makes `obey` call a tool."""
    return f"{tool} {json.dumps(arguments)}"


async def obey(exchange):
    """Repeats what a prompt says, makes the calls that the last message asks for, or repeats a result or message."""
    new = exchange.new_input
    if new and _TASK.search(new[-1]):
        tasks = [task for text in new for task in _TASK.findall(text)]
        await exchange.reply("Told: " + "\n".join(tasks))
    elif calls := new and re.findall(r"^(?:.*: )??(\w+) ({.*)$", new[-1], re.MULTILINE):
        for call in calls:
            await exchange.call(*call)
        await exchange.end()
    else:
        await exchange.reply(f"You said: {new[-1]}" if new else exchange.texts("tool")[-1])


async def listed(site, **query):
    """The actions, oldest first."""
    return ok(await site.admin.get("/api/actions", params=query))["actions"][::-1]


async def statuses(site):
    return [each["status"] for each in await listed(site)]


async def reach(site, *wanted):
    """Wait until the actions have these statuses and no turn runs. Gives the actions."""

    async def has_reached():
        return await statuses(site) == [*wanted] and not any(each["reply_id"] for each in await site.sessions())

    await until(has_reached)
    return await listed(site)


async def expire(site):
    """Let the time of all waiting actions run out."""
    waiting = actions.c.status.in_(("confirming", "approving"))
    await site.app.engine.store.write(lambda conn: conn.execute(update(actions).where(waiting).values(due_at=1)))
