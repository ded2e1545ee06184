"""Tool calls, long replies and bursts, each at two sizes, and beside the peer where it can do the same."""

import asyncio
import uuid
from functools import partial

from tests.bench import peer
from tests.bench.load import CPU, drive, streaming
from tests.bench.paced_model import USUAL, Script, paced_model
from tests.bench.stellwerk import Stellwerk
from tests.site import ok
from tests.standins.tools import ToolServer

TOOLS = "3 tool calls", "12 tool calls"
REPLIES = "a reply of 5,000 tokens", "a reply of 10,000 tokens"
BURSTS = "a burst of 50 messages", "a burst of 100 messages"

LOADS = {  # Sessions at once, turns in each, and the script.
    TOOLS[0]: (50, 2, Script(tool_calls=3)),
    TOOLS[1]: (50, 2, Script(tool_calls=12)),
    REPLIES[0]: (1, 1, Script(5000, ms_apart=1)),
    REPLIES[1]: (1, 1, Script(10_000, ms_apart=1)),
}
BURSTS_AT_ONCE = 10


async def run(bench):
    print("\n  CPU per turn or burst, ms")
    with ToolServer() as tools:
        async with paced_model() as model:
            setting = bench, model, f"http://127.0.0.1:{tools.port}/mcp"
            contenders = {"Stellwerk": partial(stellwerk, *setting), "Peer": partial(agents_sdk, *setting)}
            found = await bench.compare(contenders)
    ours, theirs = found.values()
    for work in theirs:
        bench.target(f"{work}: CPU as a multiple of the peer's", ours[work] / theirs[work], at_most=0.5)
    for (small, large), times in ((TOOLS, 4), (REPLIES, 2), (BURSTS, 2)):
        bench.target(f"{large}: CPU as a multiple of {small}", ours[large] / ours[small], at_most=times * 1.1)


async def stellwerk(bench, model, mcp_url):
    async with Stellwerk(bench, model).running() as site:
        ok(await site.admin.put("/api/mcp-servers/shop", json={"url": mcp_url}))
        agent = await site.agent(tools={"shop": ["export"]})
        async with streaming(site.url, agent.key) as ask:
            figures = await costs(site.program, ask, LOADS)
        for label, messages in zip(BURSTS, (50, 100), strict=True):
            cpu = site.program.cpu_seconds()
            await asyncio.gather(*(burst(agent, messages) for _ in range(BURSTS_AT_ONCE)))
            figures[label] = (site.program.cpu_seconds() - cpu) * 1000 / BURSTS_AT_ONCE
        return figures


async def agents_sdk(bench, model, mcp_url):
    """It has no inbox, so it cannot take a burst."""
    async with peer.serving(bench, model, mcp_url) as (url, program), streaming(url) as ask:
        return await costs(program, ask, [TOOLS[0], REPLIES[0]])


async def costs(program, ask, labels):
    await drive(program, ask, 1, 1, Script(10, tool_calls=1))
    return {label: (await drive(program, ask, *LOADS[label]))[CPU] for label in labels}


async def burst(agent, messages):
    """The first message starts a turn, and the others follow as fast as they are accepted."""
    session = uuid.uuid4().hex
    for number in range(1, messages):
        await agent.send(USUAL.question(number), session)
    assert await agent.ask(USUAL.question(messages), session) == USUAL.reply(messages)
