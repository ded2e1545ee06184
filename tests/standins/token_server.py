"""An authorization server that gives out tokens for client credentials, as RFC 6749 describes it."""

import asyncio
from base64 import b64decode
from urllib.parse import unquote_plus

from aiohttp import web

from tests.standins.base import StandIn

CLIENT_ID, SECRET = "shop:agent", "secret +/%& 0123456789"


class TokenServer(StandIn):
    """After `hold()`, an answer waits for `release()`."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/token", self._give)
        self.forms = []
        self.secret = SECRET
        self.expires_in = 3600
        self._open = asyncio.Event()
        self.release, self.hold = self._open.set, self._open.clear
        self.release()

    def client(self, **fields):
        return {"token_url": f"{self.url}/token", "client_id": CLIENT_ID, "client_secret": SECRET, **fields}

    def token(self, number):
        return f"access-token-{self.port}-{number}"

    async def _give(self, request):
        form = dict(await request.post())
        self.forms.append(form)
        number = len(self.forms)
        self.changed()
        await self._open.wait()
        client = [form.get("client_id"), form.get("client_secret")]
        if basic := request.headers.get("Authorization"):
            if any(client):
                self.violations.append("two ways of authentication in one request")
            client = [unquote_plus(part) for part in b64decode(basic.removeprefix("Basic ")).decode().split(":")]
        if form.get("grant_type") != "client_credentials":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        if client != [CLIENT_ID, self.secret]:
            return web.json_response({"error": "invalid_client"}, status=401)
        lifetime = {"expires_in": self.expires_in} if self.expires_in else {}
        return web.json_response({"access_token": self.token(number), "token_type": "Bearer", **lifetime})
