"""The official MCP client at our `/mcp`, and a person who answers its request for access."""

from contextlib import asynccontextmanager

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from engine.guard import unused_tls_context
from tests.site import ok


def http_client(**options):
    return httpx2.AsyncClient(trust_env=False, verify=unused_tls_context(), timeout=30, **options)


@asynccontextmanager
async def connected(site, *, token=None, auth=None, mode="auto"):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        http_client(headers=headers, auth=auth) as http,
        mcp.Client(streamable_http_client(f"{site.url}/mcp", http_client=http), mode=mode, cache=None) as client,
    ):
        yield client


async def use(client, name, **arguments):
    """The result of a call that must succeed."""
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error
    return result.content[0].text


async def consent(person, authorize_url, *scopes):
    """Do what the consent page does. Gives the URL to which the browser is sent back."""
    request = (await person.get(authorize_url)).headers["location"].partition("/#/authorize/")[2]
    return ok(await person.post("/api/me/grants", json={"request": request, "scopes": scopes}))["url"]
