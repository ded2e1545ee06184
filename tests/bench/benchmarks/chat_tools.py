"""The server's CPU time for a call at /mcp, and for a chat's turn with one tool call among few and many tools."""

from tests.bench.stellwerk import Stellwerk
from tests.mcp_clients import connected, use
from tests.site import ADMIN_TOKEN, ok
from tests.standins.app_server import READS, AppServer, tool
from tests.standins.model import Model
from tests.tool_chats import ToolChat

TIMES = 50


async def run(bench):
    async def measure():
        async with Model() as model, Stellwerk(bench, model).running() as site:
            await site.publish()
            chat = await ToolChat.start(site)
            figures = {"turn with a tool of ours, CPU ms": await cost(site, lambda: turn(chat, "list_agents {}"))}
            figures["memory so far, MB"] = site.program.rss_mb()
            async with connected(site, token=ADMIN_TOKEN) as client:
                figures["call at /mcp, CPU ms"] = await cost(site, lambda: use(client, "list_agents"))
            for count, text in ((10, "look {}"), (1000, 'call_tool {"name": "look"}')):
                figures[f"turn with {count} outside tools, CPU ms"] = await outside(site, count, text)
            return figures | {"memory with the SDK, MB": site.program.rss_mb()}

    await bench.compare({"Stellwerk": measure})


async def outside(site, count, text):
    async with AppServer() as shop:
        more = range(count - len(shop.tools))
        shop.tools += [tool(f"report{n}", "Makes a report. " * 20, hints=READS, day="string") for n in more]
        chat = await ToolChat.start(site, server=shop)
        milliseconds = await cost(site, lambda: turn(chat, text))
        assert len(shop.runs) == TIMES + 1
        return milliseconds


async def turn(chat, text):
    assert ok(await chat.http.post(f"{chat.url}/messages", json={"text": text}))["reply"]["text"]


async def cost(site, once):
    await once()
    before = site.program.cpu_seconds()
    for _ in range(TIMES):
        await once()
    return (site.program.cpu_seconds() - before) * 1000 / TIMES
