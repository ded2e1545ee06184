"""The server behind an API key's reply webhook."""

import asyncio

from aiohttp import web

from tests.standins.base import StandIn


class Receiver(StandIn):
    """Meets each post with the next of `plans`: a response, "drop" or "hang". With none left, it accepts."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/", self._post)
        self.plans = []
        self.attempts = []
        """The `Webhook-Id` of each post."""
        self.accepted = []
        """The text of each accepted one."""

    async def agent(self, site):
        return await site.key(webhook_url=self.url)

    async def has(self, count):
        await self.until(lambda: len(self.accepted) >= count)
        return self.accepted

    async def _post(self, request):
        body = await request.json()
        self.attempts.append(request.headers["Webhook-Id"])
        plan = self.plans.pop(0) if self.plans else None
        if plan is None:
            self.accepted.append(body["error"]["code"] if "error" in body else body[body["type"]]["text"])
        self.changed()
        if plan == "drop":
            request.transport.close()
        if plan in ("drop", "hang"):
            await asyncio.Future()
        return web.Response() if plan is None else plan
