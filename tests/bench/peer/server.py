"""The least that streams an agent of the OpenAI Agents SDK with stored history.

    server.py PORT MODEL_URL DATABASE [MCP_URL...]

It has the SDK's fastest documented set-up: the aiohttp client, no tracing, uvloop, httptools and cached tool lists.
"""

import json
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import agents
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
        yield


async def deltas(session_id, text):
    if session_id not in histories:
        histories[session_id] = agents.SQLiteSession(session_id, DATABASE)
    async for event in agents.Runner.run_streamed(shop, text, session=histories[session_id]).stream_events():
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
