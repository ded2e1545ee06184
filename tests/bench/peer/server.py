"""The least that streams an agent of the OpenAI Agents SDK with stored history.

    server.py PORT MODEL_URL DATABASE [MCP_URL...]

With the variable RECORDING, the agent has that file's policy and REST tools.
It has the SDK's fastest documented set-up: the aiohttp client, no tracing, uvloop, httptools and cached tool lists.
"""

import gzip
import json
import os
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import agents
import aiohttp
import openai
import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

PORT, MODEL_URL, DATABASE, *MCP_URLS = sys.argv[1:]

agents.set_tracing_disabled(True)
provider = openai.AsyncOpenAI(base_url=MODEL_URL, api_key="none", http_client=openai.DefaultAioHttpClient())
shop = agents.Agent(
    "shop", instructions="You help in a shop.", model=agents.OpenAIChatCompletionsModel("paced", provider)
)
histories = {}


@asynccontextmanager
async def lifespan(app):
    async with AsyncExitStack() as stack:
        for url in MCP_URLS:
            from agents.mcp import MCPServerStreamableHttp

            server = MCPServerStreamableHttp({"url": url}, cache_tools_list=True, client_session_timeout_seconds=60)
            shop.mcp_servers.append(await stack.enter_async_context(server))
        if path := os.environ.get("RECORDING"):
            http = await stack.enter_async_context(aiohttp.ClientSession(MODEL_URL.removesuffix("/v1")))
            recording = json.loads(gzip.decompress(Path(path).read_bytes()))
            shop.instructions, shop.tools = recording["policy"], [rest_tool(http, **it) for it in recording["tools"]]
        yield


def rest_tool(http, name, description, parameters):
    async def post(_, arguments):
        async with http.post(f"/tools/{name}", data=arguments) as response:
            return await response.text()

    return agents.FunctionTool(name, description, parameters, post, strict_json_schema=False)


async def deltas(session_id, text):
    if session_id not in histories:
        histories[session_id] = agents.SQLiteSession(session_id, DATABASE)
    run = agents.Runner.run_streamed(shop, text, session=histories[session_id], max_turns=50)
    async for event in run.stream_events():
        if isinstance(event, agents.RawResponsesStreamEvent) and event.data.type == "response.output_text.delta":
            yield f'event: delta\ndata: {{"text":{json.dumps(event.data.delta)}}}\n\n'


async def send_message(request):
    text = (await request.json())["text"]
    return StreamingResponse(deltas(request.path_params["id"], text), media_type="text/event-stream")


app = Starlette(
    routes=[Route("/v1/sessions/{id}/messages", send_message, methods=["POST"]), Route("/healthz", Response())],
    lifespan=lifespan,
)
uvicorn.run(
    app, port=int(PORT), loop="uvloop", http="httptools", log_level="warning", access_log=False, timeout_keep_alive=75
)
