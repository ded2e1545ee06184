"""OAuth for the clients of `/mcp`. Under `/oauth`, errors have OAuth's own form."""

from typing import TYPE_CHECKING, Any

from starlette.responses import Response

from engine.base import plugins
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.mcp_server import grants

if TYPE_CHECKING:
    from router.mcp_server.oauth import Provider

endpoints = Endpoints()

_LARGEST_BODY = 16_000


@endpoints.get("/.well-known/oauth-protected-resource/mcp", Access.PUBLIC)
async def describe_resource(call: Call) -> dict[str, Any]:
    """Tells a client of `/mcp` where to get a token (RFC 9728)."""
    return {
        "resource": f"{call.base_url}/mcp",
        "resource_name": "Stellwerk",
        "authorization_servers": [call.base_url],
        "scopes_supported": grants.SCOPES,
        "bearer_methods_supported": ["header"],
    }


@endpoints.get("/.well-known/oauth-authorization-server", Access.PUBLIC)
async def describe_server(call: Call) -> dict[str, Any]:
    """The authorization server's metadata (RFC 8414)."""
    return (await _provider(call)).metadata()


@endpoints.post("/oauth/register", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def register_client(call: Call, body: bytes) -> Response:
    """Dynamic client registration (RFC 7591). It gives no access."""
    return await (await _provider(call)).handle("register", call.request, body)


@endpoints.get("/oauth/authorize", Access.PUBLIC)
async def authorize_client(call: Call) -> Response:
    """Begins the code flow, with PKCE, and leads to the console's consent page."""
    return await (await _provider(call)).handle("authorize", call.request)


@endpoints.post("/oauth/token", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def exchange_token(call: Call, body: bytes) -> Response:
    """Exchange a code or a refresh token. Each works once."""
    return await (await _provider(call)).handle("token", call.request, body)


@endpoints.post("/oauth/revoke", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def revoke_grant(call: Call, body: bytes) -> Response:
    """End a grant, by one of its tokens (RFC 7009)."""
    return await (await _provider(call)).handle("revoke", call.request, body)


async def _provider(call: Call) -> "Provider":
    await plugins.load("router.mcp_server.oauth")
    from router.mcp_server.oauth import Provider

    return Provider(call.engine.store, call.engine.vault, call.base_url)
