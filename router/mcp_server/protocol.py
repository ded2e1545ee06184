"""Our tools over Streamable HTTP. Each request stands alone, so any replica can answer it."""

from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from engine.errors import Problem
from router.http.access_recheck import AccessRecheck
from router.http.endpoints import LARGEST_BODY
from router.http.in_process import Api
from router.mcp_server import tools, workspace

_VERSION = version("stellwerk")
_INSTRUCTIONS = (
    "Stellwerk runs a team's AI agents. An agent has a draft, which you can edit, and a live version, which "
    "customers get. A session is one dialogue of an agent with a contact."
)


class Exchange(Response):
    """Lets the SDK read the request and answer it."""

    def __init__(self, api: Api, recheck: AccessRecheck, asked: bytes) -> None:
        self.api = api
        self._recheck = recheck
        self._unread: list[Message] = [{"type": "http.request", "body": asked}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_again() -> Message:
            return self._unread.pop() if self._unread else await receive()

        server: Server[Any] = Server(
            tools.NAME,
            version=_VERSION,
            title="Stellwerk",
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        server.extensions["io.modelcontextprotocol/ui"] = {}
        http = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=LARGEST_BODY
        )
        async with http.run():
            await http.handle_request(scope, receive_again, send)

    async def _list_tools(self, *_: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": tools.TOOLS.definitions(self.api.member)})

    async def _call_tool(self, _: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        result = await tools.TOOLS.call(self.api, asked.name, asked.arguments or {})
        try:
            await self._recheck.confirm()  # The tool may have waited long for a reply or an event.
        except Problem as problem:
            raise MCPError(types.INVALID_REQUEST, problem.message) from None
        return types.CallToolResult.model_validate(result)

    async def _list_resources(self, *_: Any) -> types.ListResourcesResult:
        page = types.Resource(uri=workspace.URI, name="Live Workspace", mime_type=workspace.MEDIA_TYPE)
        return types.ListResourcesResult(resources=[page])

    async def _read_resource(self, _: Any, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        try:
            return types.ReadResourceResult.model_validate(workspace.read(str(asked.uri)))
        except Problem as problem:
            raise MCPError(types.INVALID_PARAMS, problem.message) from None
