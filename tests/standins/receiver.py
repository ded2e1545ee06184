"""A server that takes any request: an API key's reply webhook, or the far end of a redirect."""

import asyncio
import json
from dataclasses import dataclass

from aiohttp import web

from tests.standins.base import StandIn


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    accepted: bool

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(StandIn):
    """Meets each request with the next of `plans`: a response, "drop" or "hang". With none left, it accepts."""

    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/{path:.*}", self._post)
        self.plans = []
        self.requests = []

    @property
    def attempts(self):
        """The `Webhook-Id` of each request."""
        return [request.headers["Webhook-Id"] for request in self.requests]

    @property
    def accepted(self):
        """The text of each accepted webhook."""
        bodies = [request.json for request in self.requests if request.accepted]
        return [body["error"]["code"] if "error" in body else body[body["type"]]["text"] for body in bodies]

    async def agent(self, site):
        return await site.key(webhook_url=self.url)

    async def has(self, count):
        await self.until(lambda: len(self.accepted) >= count)
        return self.accepted

    async def received(self, count):
        await self.until(lambda: len(self.requests) >= count)
        return self.requests

    async def _post(self, request):
        body = await request.read()
        plan = self.plans.pop(0) if self.plans else None
        self.requests.append(Received(request.path, request.headers, body, accepted=plan is None))
        self.changed()
        if plan == "drop":
            request.transport.close()
        if plan in ("drop", "hang"):
            await asyncio.Future()
        return web.Response() if plan is None else plan
