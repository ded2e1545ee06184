"""Showing an MCP server the access token of its client credentials."""

from collections.abc import AsyncGenerator

import httpx2

from engine.tools.access_tokens import AccessTokens, NoToken
from engine.tools.credentials import ClientCredentials


class NotLetIn(httpx2.RequestError):
    """The server did not take a request, for want of a token. The SDK fails only that request over such an error."""


class Bearer(httpx2.Auth):
    def __init__(self, tokens: AccessTokens, client: ClientCredentials) -> None:
        self._tokens = tokens
        self._client = client

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        """A 401 says that the request was not taken, so it is sent once more, with a new token."""
        refused = None
        for _ in range(2):
            try:
                request.headers["authorization"] = await self._tokens.authorization(self._client, refused)
            except NoToken as error:
                raise NotLetIn(str(error)) from None
            if (yield request).status_code != 401:
                return
            refused = request.headers["authorization"]
        raise NotLetIn("it refused a new access token with HTTP 401")
