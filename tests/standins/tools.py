"""Running `tool_server`, and seeing what its tools did."""

import asyncio
import socket
import subprocess
import sys
from pathlib import Path

from aiohttp import web

from tests.programs import free_port
from tests.standins.base import StandIn

COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("tool_server.py"))]


class Till(StandIn):
    """The system behind the tools `pay` and `look`. After `hold()`, a run hangs until `release()`."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/", self._run)
        self.runs = []
        self.pid = None
        """Of the MCP server that made the last run."""
        self._open = asyncio.Event()
        self.release = self._open.set
        self.hold = self._open.clear
        self.release()

    @property
    def command(self):
        """The server over stdio, for the setting `mcp_servers`."""
        return {"command": COMMAND[0], "args": COMMAND[1:], "env": {"TILL": self.url}}

    async def has_runs(self, count):
        await self.until(lambda: len(self.runs) >= count)

    async def _run(self, request):
        run = await request.json()
        self.runs.append((run["tool"], run["order"]))
        self.pid = run["pid"]
        self.changed()
        await self._open.wait()
        return web.Response(text=f"{run['tool']} {run['order']}: done")


class ToolServer:
    """The server over HTTP. It takes connections from the moment that it is started, and keeps its port."""

    def __enter__(self):
        self.port = free_port()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with socket.create_server(("127.0.0.1", self.port)) as listener:
            self._process = subprocess.Popen([*COMMAND, str(listener.fileno())], pass_fds=[listener.fileno()])

    def kill(self):
        self._process.kill()
        self._process.wait()

    async def register(self, site, till, name="till", path="/mcp"):
        body = {"url": f"http://127.0.0.1:{self.port}{path}", "headers": {"X-Till": till.url}}
        (await site.admin.put(f"/api/mcp-servers/{name}", json=body)).raise_for_status()
