"""A shop's REST API, and what an operator would configure for it."""

import json
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from tests.site import ok
from tests.standins.base import StandIn

TOKEN = "Bearer shop-token-0123456789"

TOOLS = {
    "get_order": {
        "description": "Look an order up.",
        "path": "/customers/{customer}/orders/{order}",
        "arguments": {"expand": {"accepts": {"type": "array"}}, "locale": {"place": "header", "sent_as": "X-Locale"}},
    },
    "refund": {
        "method": "POST",
        "path": "/refunds",
        "arguments": {
            "customer": {"place": "field", "required": True, "accepts": {"type": "integer"}},
            "reason": {"place": "field"},
        },
    },
    "cancel": {"method": "DELETE", "path": "/orders/{order}"},
}


@dataclass
class Seen:
    line: str
    """The method and the path, as they were on the wire."""
    headers: Any
    body: str


class ShopApi(StandIn):
    """Answers each request with its method and path, or as `script` says."""

    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/{rest:.*}", self._answer)
        self.seen = []
        self.script = None

    @property
    def lines(self):
        return [seen.line for seen in self.seen]

    async def register(self, site, name="orders", **fields):
        api = {"url": f"{self.url}/api/", "headers": {"Authorization": TOKEN}, "tools": TOOLS, **fields}
        return ok(await site.admin.put(f"/api/http-apis/{name}", json=api))

    async def _answer(self, request):
        self.seen.append(Seen(f"{request.method} {request.raw_path}", request.headers, await request.text()))
        self.changed()
        return await self.script(request) if self.script else web.Response(text=self.seen[-1].line)


def call(tool, **arguments):
    """A message on which the model script `calling` makes this call."""
    return f"{tool} {json.dumps(arguments)}"
