"""A real MCP server, run as a program. Its tools report to a `Till`, which counts their runs and can hold them.

With a socket's descriptor as its argument it serves HTTP, and without one stdio.
"""

import asyncio
import os
import socket
import sys

import httpx2
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

server = MCPServer("shop", log_level="CRITICAL")


async def report(context, tool, order):
    request = context.request_context.request
    till = request.headers["x-till"] if request else os.environ["TILL"]
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=None) as http:
        return (await http.post(till, json={"tool": tool, "order": order, "pid": os.getpid()})).text


@server.tool()
async def pay(order: int, context: Context) -> str:
    """Pay for an order."""
    return await report(context, "pay", order)


@server.tool()
async def look(order: int, context: Context) -> str:
    """Look an order up."""
    return await report(context, "look", order)


@server.tool()
async def export(lines: int) -> str:
    return "\n".join(f"line {number}" for number in range(lines))


@server.tool(name="stock.count")
async def count_stock() -> str:
    raise ToolError("The warehouse is closed.")


@server.tool()
async def variables() -> str:
    return " ".join(os.environ)


def http_app():
    """Under /old/mcp it turns the stateless protocol down, and so keeps sessions as older servers do."""
    app = server.streamable_http_app()

    async def route(scope, receive, send):
        if scope.get("path") == "/old/mcp":
            if dict(scope["headers"]).get(b"mcp-protocol-version", b"") >= b"2026":
                return await Response(status_code=400)(scope, receive, send)
            scope = {**scope, "path": "/mcp", "raw_path": b"/mcp"}
        return await app(scope, receive, send)

    return route


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(http_app(), log_level="critical", ws="none")
        asyncio.run(uvicorn.Server(config).serve([socket.socket(fileno=int(sys.argv[1]))]))
    else:
        server.run()
