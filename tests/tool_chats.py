"""A hosted chat whose model calls the tools that a message names."""

import json

from tests.site import ok, until
from tests.standins.model import calling


class ToolChat:
    def __init__(self, http, chat_id):
        self.http = http
        self.id = chat_id
        self.url = f"/api/chats/{chat_id}"

    @classmethod
    async def start(cls, site, http=None, server=None, window=128_000, **settings):
        """With `server` as the account's own, under the name "shop" and with its marks trusted."""
        http, site.model.script = http or site.admin, calling
        profile = {"base_url": site.model.base_url, "model": "stand-in", "context_window": window}
        ok(await http.put("/api/me/profiles/mine", json=profile))
        if server:
            headers = {"Authorization": f"Bearer {server.token}"} if server.token else None
            ok(await http.put("/api/me/mcp-servers/shop", json={"url": server.url, "headers": headers}))
            ok(await http.put("/api/me/tool-choices/shop", json={"trust_marks": True}))
        return cls(http, ok(await http.post("/api/chats", json={"profile": "mine", **settings}))["id"])

    async def call(self, tool, /, **arguments):
        """Gives the question if the call has to wait, and else the result as the model got it."""
        body = {"text": f"{tool} {json.dumps(arguments)}", "response_mode": "async"}
        ok(await self.http.post(f"{self.url}/messages", json=body), 202)
        return await self.settled()

    async def decide(self, decision):
        call_id = ok(await self.http.get(self.url))["pause"]["call_id"]
        ok(await self.http.post(f"{self.url}/approvals", json={"call_id": call_id, "decision": decision}))
        return await self.settled()

    async def settled(self):
        async def at_rest():
            chat = ok(await self.http.get(self.url))
            return chat["state"] != "running" and chat

        if (chat := await until(at_rest))["state"] == "question":
            return chat["pause"]["question"]
        return ok(await self.http.get(f"{self.url}/messages"))["messages"][-1]["text"]

    async def view(self):
        """The path of the latest app's view."""
        return f"{self.url}/views/{ok(await self.http.get(f'{self.url}/views'))['views'][0]['id']}"
