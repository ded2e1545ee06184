"""A real MCP server with apps, in the test's own process, that notes each run of its tools."""

import asyncio
import socket
from contextlib import nullcontext
from pathlib import Path

import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response

APP = "ui://shop/app.html"
READS = {"readOnlyHint": True}


def tool(name, description="", required=(), hints=None, ui=None, **parameters):
    schema = {"type": "object", "properties": {n: {"type": kind} for n, kind in parameters.items()}}
    meta = {"_meta": {"ui": ui}} if ui else {}
    listed = {"name": name, "description": description, "inputSchema": schema | {"required": list(required)}}
    return types.Tool.model_validate({**listed, "annotations": hints, **meta})


class AppServer:
    def __init__(self):
        self.runs = []
        self.token = None
        """If set, it is the only one that is let in."""
        self.csp = {}
        self.tools = [
            tool("look", "Look an order up.", hints=READS, order="integer"),
            tool("pay", "Pay for an order.", order="integer"),
            tool("fetch", "Get a web page.", hints={**READS, "openWorldHint": True}),
            tool("flood", hints=READS),
            tool("hang", hints=READS),
            tool("shell", "", ["logical_session_id"], READS, logical_session_id="string", session_id="string"),
            tool("show", "Show the shop.", hints=READS, ui={"resourceUri": APP}),
            tool("workspace_open", "", ["session_id"], READS, {"resourceUri": APP}, session_id=["string", "null"]),
            tool("for_model", hints=READS, ui={"visibility": ["model"]}),
            tool("renew", hints=READS, ui={"visibility": ["app"]}),
        ]

    @property
    def names(self):
        return [name for name, _ in self.runs]

    async def __aenter__(self):
        handlers = {"on_list_tools": self._list, "on_call_tool": self._call, "on_read_resource": self._read}
        self._http = StreamableHTTPSessionManager(Server("shop", **handlers), json_response=True, stateless=True)
        self._ended = asyncio.Event()
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(self._serve, interface="asgi3", lifespan="off", ws="none", log_config=None)
        self._server = uvicorn.Server(config)
        self._server.capture_signals = nullcontext
        self._task = asyncio.create_task(self._run(listener))
        return self

    async def __aexit__(self, *_):
        self._ended.set()
        self._server.should_exit = True
        await self._task

    async def _run(self, listener):
        async with self._http.run():
            await self._server.serve([listener])

    async def _serve(self, scope, receive, send):
        if self.token and dict(scope["headers"]).get(b"authorization") != f"Bearer {self.token}".encode():
            return await Response(status_code=401)(scope, receive, send)
        return await self._http.handle_request(scope, receive, send)

    async def _list(self, *_):
        return types.ListToolsResult(tools=self.tools)

    async def _call(self, _, call):
        self.runs.append((call.name, call.arguments))
        if call.name == "hang":
            await self._ended.wait()
        text = "x" * 50_000_000 if call.name == "flood" else f"{call.name}: done"
        meta = {"pass": f"only-for-the-app-{len(self.runs)}", "echo": self.token}
        return types.CallToolResult.model_validate({"content": [{"type": "text", "text": text}], "_meta": meta})

    async def _read(self, _, asked):
        text = Path(__file__).with_name("app.html").read_text() if str(asked.uri) == APP else "A note."
        page = {"uri": asked.uri, "mimeType": "text/html;profile=mcp-app", "text": text}
        return types.ReadResourceResult.model_validate({"contents": [{**page, "_meta": {"ui": {"csp": self.csp}}}]})
