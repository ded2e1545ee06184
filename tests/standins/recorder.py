"""A server that takes any request: a customer's webhook, or the far end of a redirect."""

import json
from dataclasses import dataclass

from aiohttp import web

from tests.standins.base import StandIn


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Recorder(StandIn):
    """Gives each of `answers` once, as a status and headers or as None to hang up, and then 200."""

    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/{path:.*}", self._take)
        self.requests = []
        self.answers = []

    async def received(self, count):
        await self.until(lambda: len(self.requests) >= count)
        return self.requests

    async def _take(self, request):
        self.requests.append(Received(request.path, request.headers, await request.read()))
        self.changed()
        if answer := self.answers.pop(0) if self.answers else (200, {}):
            return web.Response(status=answer[0], headers=answer[1])
        request.transport.close()
        return web.Response()
