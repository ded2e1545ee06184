"""Tools from real MCP servers, over HTTP and stdio."""

import asyncio
import base64
import os
import signal

import psutil
import pytest
from aiohttp import web

from engine.tools.mcp import connection, link
from tests.images import dot, pixels, seen
from tests.programs import free_port
from tests.site import ok, refused, until
from tests.standins.base import StandIn
from tests.standins.model import calling
from tests.standins.tools import Till, ToolServer

PATHS = pytest.mark.parametrize("path", ["/mcp", "/old/mcp"], ids=["stateless", "with sessions"])


@pytest.fixture
def settings(settings, till):
    return {**settings, "mcp_servers": {"local": till.command, "typo": {"command": "no-such-program"}}}


@pytest.fixture(autouse=True)
def obedient(model):
    model.script = calling


@PATHS
async def test_an_agent_gets_and_runs_only_the_tools_that_it_names(site, model, till, tool_server, path):
    await tool_server.register(site, till, path=path)
    agent = await site.agent(tools={"till": ["look"]})
    assert await agent.ask('look {"order": 1}') == "look 1: done"
    assert await agent.ask('pay {"order": 1}') == "There is no such tool. The tools are: look."
    [tool] = model.exchanges[0].tools.values()
    assert (tool["description"], tool["parameters"]["required"]) == ("Look an order up.", ["order"])
    assert till.runs == [("look", 1)]


async def test_a_tool_that_is_only_for_the_servers_app_is_not_offered(site, till, tool_server):
    await tool_server.register(site, till)
    agent = await site.agent(tools={"till": ["look", "pay"]})
    listed = await (await site.app.engine.mcp.get("till")).tools()
    listed["pay"].meta = {"ui": {"visibility": ["app"]}}
    assert await agent.ask('pay {"order": 1}') == "There is no such tool. The tools are: look."


async def test_publishing_names_a_tool_that_the_server_lacks(site, till, tool_server):
    await tool_server.register(site, till)
    await site.save(tools={"till": ["pay", "refund"]})
    assert "'refund'" in refused(await site.admin.post("/api/agents/shop/publish", json={}), 422, "invalid_draft")


@PATHS
async def test_a_restarted_server_is_reconnected_and_the_call_in_flight_is_not_repeated(site, till, path):
    with ToolServer() as server:
        await server.register(site, till, path=path)
        agent = await site.agent(tools={"till": ["pay"]})
        till.hold()
        reply = asyncio.create_task(agent.ask('pay {"order": 1}'))
        await till.has_runs(1)
        server.kill()
        assert "outcome of this call is unknown" in await reply
        till.release()
        assert (await agent.ask('pay {"order": 2}')).startswith("Not run.")
        server.start()
        assert await agent.ask('pay {"order": 3}') == "pay 3: done"
    assert till.runs == [("pay", 1), ("pay", 3)]


@PATHS
async def test_a_restart_between_calls_costs_no_call(site, till, path, monkeypatch):
    monkeypatch.setattr(link, "TRUSTED_SECONDS", 600)  # No probe: the call itself meets the new server.
    with ToolServer() as server:
        await server.register(site, till, path=path)
        agent = await site.agent(tools={"till": ["pay"]})
        server.kill()
        server.start()
        assert await agent.ask('pay {"order": 1}') == "pay 1: done"
    assert till.runs == [("pay", 1)]


async def test_a_command_is_started_again_after_it_died(site, till, monkeypatch):
    monkeypatch.setattr(link, "TRUSTED_SECONDS", 0)
    monkeypatch.setenv("STELLWERK_SOMETHING", "private")
    agent = await site.agent(tools={"local": ["pay", "variables"]})
    variables = (await agent.ask("variables {}")).split()
    assert "TILL" in variables and "STELLWERK_SOMETHING" not in variables

    till.hold()
    reply = asyncio.create_task(agent.ask('pay {"order": 1}'))
    await till.has_runs(1)
    os.kill(till.pid, signal.SIGKILL)
    assert "outcome of this call is unknown" in await reply
    till.release()
    assert await agent.ask('pay {"order": 2}') == "pay 2: done"

    os.kill(till.pid, signal.SIGKILL)  # While it is idle.
    assert await agent.ask('pay {"order": 3}') == "pay 3: done"
    assert till.runs == [("pay", 1), ("pay", 2), ("pay", 3)]

    await site.stop()
    assert not psutil.pid_exists(till.pid)


async def test_a_timeout_ends_neither_the_command_nor_the_calls_beside_it(site, till):
    await site.publish("quick", tools={"local": ["pay"]}, limits={"tool_seconds": 0.3})
    quick, patient = await site.key("quick"), await site.agent(tools={"local": ["pay"]})
    till.hold()
    reply = asyncio.create_task(patient.ask('pay {"order": 1}'))
    await till.has_runs(1)
    pid = till.pid
    assert "within 0.3 seconds" in await quick.ask('pay {"order": 2}')
    till.release()
    assert await reply == "pay 1: done"
    assert (await patient.ask('pay {"order": 3}'), till.pid) == ("pay 3: done", pid)


async def test_a_turn_goes_on_without_a_server_that_is_down(site, model):
    ok(await site.admin.put("/api/mcp-servers/down", json={"url": f"http://127.0.0.1:{free_port()}/mcp"}))
    agent = await site.agent(tools={"down": ["pay"], "typo": ["look"]})
    assert await agent.ask("hello") == "You said: hello"
    assert "cannot be reached at the moment: pay, look" in model.exchanges[0].told
    message = refused(await site.admin.get("/api/mcp-servers/typo/tools"), 502, "mcp_unreachable")
    assert "No such file" in message


async def test_a_shared_name_means_the_same_tool_whichever_server_is_down(site, model, till, tool_server):
    await tool_server.register(site, till)
    agent = await site.agent(tools={"typo": ["pay"], "till": ["pay"]})
    assert await agent.ask('till_pay {"order": 1}') == "pay 1: done"
    assert list(model.exchanges[0].tools) == ["till_pay"]


async def test_new_headers_take_effect_without_publishing(site, till, tool_server):
    await tool_server.register(site, till)
    agent = await site.agent(tools={"till": ["pay"]})
    await agent.ask('pay {"order": 1}')
    async with Till() as other:
        await tool_server.register(site, other)
        await agent.ask('pay {"order": 2}')
    assert (till.runs, other.runs) == ([("pay", 1)], [("pay", 2)])


class Faulty(StandIn):
    """An MCP server of the older protocol that lists `pay` on its second page, and answers calls with `answer`."""

    def __init__(self, answer):
        super().__init__()
        self.app.router.add_post("/mcp", self._post)
        self.answer = answer
        self.calls = 0

    async def refuse_connections(self):
        for site in self._runner.sites:
            await site.stop()

    async def _post(self, request):
        body = await request.json()
        about = {"jsonrpc": "2.0", "id": body.get("id")}
        match body["method"], body.get("params", {}).get("cursor"):
            case "initialize", _:
                info = {"name": "faulty", "version": "1"}
                result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
            case "tools/list", None:
                result = {"tools": [], "nextCursor": "2"}
            case "tools/list", _:
                result = {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}
            case "tools/call", _:
                self.calls += 1
                return await self.answer(self, request, about)
            case _ if "id" in body:
                return web.json_response({**about, "error": {"code": -32601, "message": "No such method"}})
            case _:
                return web.Response(status=202)
        return web.json_response({**about, "result": result})


async def html(server, request, about):
    return web.Response(text="<p>Paid</p>", content_type="text/html")


async def gateway_error(server, request, about):
    return web.Response(status=502)


async def gone_before_resuming(server, request, about):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Connection": "close"})
    await response.prepare(request)
    await response.write(b"id: 1\nretry: 1\ndata:\n\n")
    await server.refuse_connections()
    response.force_close()
    return response


async def invalid_parameters(server, request, about):
    return web.json_response({**about, "error": {"code": -32602, "message": "No such order"}})


async def mixed_content(server, request, about):
    content = [
        {"type": "text", "text": "a\x00b"},
        {"type": "image", "data": base64.b64encode(dot()).decode(), "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///note", "text": "A note"}},
    ]
    return web.json_response({**about, "result": {"content": content}})


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (html, "outcome of this call is unknown"),
        (gateway_error, "outcome of this call is unknown"),
        (gone_before_resuming, "outcome of this call is unknown"),
        (invalid_parameters, "refused the call: No such order"),
        (mixed_content, "a\ufffdb\n[image 1]\nA note\n\n[The attachment 'image 1' was not read"),
    ],
)
async def test_a_call_that_arrived_is_never_reported_as_not_run(site, answer, told):
    async with Faulty(answer) as server:
        ok(await site.admin.put("/api/mcp-servers/faulty", json={"url": f"{server.url}/mcp"}))
        agent = await site.agent(tools={"faulty": ["pay"]})
        assert told in await agent.ask("pay {}")
    assert server.calls == 1


async def test_a_server_that_failed_and_now_hangs_holds_up_no_turn(site, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0.01)
    port, waiting = free_port(), []
    ok(await site.admin.put("/api/mcp-servers/mute", json={"url": f"http://127.0.0.1:{port}/mcp"}))
    agent = await site.agent(tools={"mute": ["pay"]})

    async def is_waiting():
        return waiting

    async with await asyncio.start_server(lambda _, writer: waiting.append(writer), "127.0.0.1", port):
        assert await agent.ask("hello") == "You said: hello"
        for writer in await until(is_waiting):
            assert not writer.is_closing()
            writer.close()


@pytest.mark.both_stores
async def test_a_model_that_can_see_gets_a_tools_images_after_all_results_and_as_far_as_they_fit(site, model):
    async def looking(exchange):
        if exchange.new_input == ["look"]:
            for _ in range(9):
                await exchange.call("pay")
            await exchange.end()
        else:
            await exchange.reply("Seen.")

    model.script = looking
    await site.profile(inputs=["image"], context_window=8192)
    async with Faulty(mixed_content) as server:
        ok(await site.admin.put("/api/mcp-servers/faulty", json={"url": f"{server.url}/mcp"}))
        agent = await site.agent(tools={"faulty": ["pay"]})
        assert [await agent.ask("look"), await agent.ask("thanks")] == ["Seen.", "Seen."]
    seeing = model.exchanges[1]
    images = [pixels(image) for image in seen(seeing)]
    left_out = [text for text in seeing.texts("tool") if "left out for lack of room" in text]
    assert set(images) == {pixels(dot())} and len(images) == 9 - len(left_out) < 9
    assert str(seeing.messages[-1]).count("data:image/png") == len(images)
    assert "base64" not in str(model.exchanges[-1].messages)
