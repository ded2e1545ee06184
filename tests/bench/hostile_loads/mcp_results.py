"""MCP results of 30 MB, and ones just under each limit, as JSON, as events, compressed and from a command."""

import json
import sys

from engine.tools.mcp.sizes import LARGEST_WITH_EMOJI, MOST_VALUES
from engine.tools.toolbox import LARGEST_RESULT
from tests.bench.programs import running
from tests.programs import free_port
from tests.site import ok
from tests.standins import bulk_server
from tests.standins.model import Model, calling

SETTINGS = {"mcp_servers": {"command": {"command": sys.executable, "args": ["-P", bulk_server.__file__, "last"]}}}

OVER = [{"rows": 700_000}, {"characters": 25_000_000}]
UNDER = [  # Four of 17 characters need an escape.
    {"rows": MOST_VALUES // 4 - 10},
    {"characters": (LARGEST_RESULT - 1000) * 17 // 21},
    {"characters": (LARGEST_WITH_EMOJI - 1000) * 17 // 21, "emoji": True},
]


async def load(site):
    url = f"http://127.0.0.1:{(port := free_port())}"
    async with Model() as model, running([sys.executable, "-P", bulk_server.__file__, port], url):
        model.script = calling
        await site.profile(base_url=model.base_url)
        for way in ("json/plain", "json/gzip", "events/plain", "command"):
            name = way.replace("/", "-")
            if name != "command":
                ok(await site.admin.put(f"/api/mcp-servers/{name}", json={"url": f"{url}/{way}"}))
            agent = await site.agent(tools={name: ["export"]})
            for number, size in enumerate(OVER + UNDER):
                reply = await agent.ask(f"export {json.dumps(size)}", f"{name}-{number}")
                assert reply.startswith("The tool ran, but" if size in OVER else "line 9"), reply[:200]
