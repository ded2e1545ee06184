"""Our MCP endpoint."""

from starlette.responses import Response

from engine.base import plugins
from engine.errors import Unauthorized
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import LARGEST_BODY, Endpoints
from router.http.responses import error_response
from router.mcp_server import callers

endpoints = Endpoints()


@endpoints.post("/mcp", Access.PUBLIC)
async def mcp(call: Call) -> Response:
    """MCP over Streamable HTTP. It takes a personal token or an OAuth access token, and never a cookie."""
    try:
        member, recheck = await callers.identify(call)
    except Unauthorized as refusal:
        response = error_response(refusal)
        metadata = f"{call.base_url}/.well-known/oauth-protected-resource/mcp"
        response.headers["WWW-Authenticate"] = f'Bearer resource_metadata="{metadata}"'
        return response
    await plugins.load("router.mcp_server.protocol")
    from router.mcp_server.protocol import Exchange

    async with call.body(LARGEST_BODY, queue="/mcp") as spool:
        return Exchange(call.app.api_for(member), recheck, await spool.read())
