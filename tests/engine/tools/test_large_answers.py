"""Outside services that answer with too much."""

import asyncio
import json
import sys
import threading
from itertools import groupby

import httpx2
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from channels.kit.rest import Failed, Rest
from engine.base import plugins
from engine.base.json_values import has_more_values
from engine.outcomes import Unknown
from engine.store import Spools
from engine.tools.mcp import sizes
from engine.tools.toolbox import LARGEST_RESULT
from tests.site import ok
from tests.standins import bulk_server
from tests.standins.base import StandIn
from tests.standins.model import calling


@pytest.fixture
def settings(settings):
    def command(*words):
        return {"command": sys.executable, "args": ["-P", bulk_server.__file__, *words]}

    return {
        **settings,
        "mcp_servers": {"first": command("first"), "last": command("last"), "many": command("last", "catalogue")},
    }


@pytest.mark.parametrize("way", ["json/plain", "json/gzip", "events/plain", "events/gzip", "first", "last"])
async def test_an_mcp_result_over_the_limit_is_not_parsed_and_the_model_is_told(site, model, way):
    model.script, server, name = calling, StandIn(), "bulk" if "/" in way else way
    server.app.add_routes(bulk_server.ROUTES)
    async with server:
        ok(await site.admin.put("/api/mcp-servers/bulk", json={"url": f"{server.url}/{way}"}))
        agent = await site.agent(tools={name: ["export"]})
        for size in (
            {"rows": sizes.MOST_VALUES // 3},
            {"characters": LARGEST_RESULT},
            {"characters": sizes.LARGEST_WITH_EMOJI, "emoji": True},
        ):
            reply = await agent.ask(f"export {json.dumps(size)}")
            assert reply.startswith("The tool ran, but its answer was too large")
        assert await agent.ask('export {"rows": 1000, "emoji": true}') == "line 9 📦"
        assert (await agent.ask('export {"image": 3000000, "emoji": true}')).startswith("line 9 📦\n[image 1]")


@pytest.mark.parametrize("way", ["json/plain", "events/plain", "many"])
async def test_a_server_with_a_thousand_tools_can_be_used(site, model, way, monkeypatch):
    monkeypatch.setitem(bulk_server.RESULTS, "tools/list", bulk_server.catalogue())
    assert has_more_values(json.dumps(bulk_server.RESULTS).encode(), 2 * sizes.MOST_VALUES)
    model.script, server = calling, StandIn()
    server.app.add_routes(bulk_server.ROUTES)
    async with server:
        ok(await site.admin.put("/api/mcp-servers/bulk", json={"url": f"{server.url}/{way}"}))
        agent = await site.agent(tools={"bulk" if "/" in way else way: ["export"]})
        assert await agent.ask("export {}") == "line 9"


async def test_large_mcp_results_take_turns_in_memory_and_a_stalled_one_has_no_turn(monkeypatch):
    monkeypatch.setattr("engine.store.spools.MOST_IN_MEMORY", 1)
    spools, order, never = Spools(None), [], asyncio.Event()

    async def read(name):
        async def content():
            yield b" " * 1_000_000
            if name == "stalled":
                await never.wait()

        response = httpx2.Response(200, content=content(), request=httpx2.Request("POST", "http://127.0.0.1"))
        await sizes.bound(spools, response)
        try:
            async for _ in response.aiter_bytes():
                order.append(name)
        finally:
            await response.aclose()

    stalled = asyncio.create_task(read("stalled"))
    await asyncio.gather(*map(read, "abc"))
    assert sorted(name for name, _ in groupby(order)) == ["a", "b", "c"]
    never.set()
    await stalled


async def test_a_heavy_module_is_imported_off_the_event_loop(tmp_path, monkeypatch):
    (tmp_path / "heavy_module.py").write_text("import threading\nTHREAD = threading.current_thread()")
    monkeypatch.syspath_prepend(tmp_path)
    await plugins.load("heavy_module")
    assert sys.modules["heavy_module"].THREAD is not threading.current_thread()


@given(st.lists(st.text()), st.integers(1, 9))
def test_escaping_keeps_each_text_wherever_the_stream_is_cut(texts, step):
    sent, escaper = json.dumps(texts, ensure_ascii=False).encode(), sizes.Escaper()
    escaped = b"".join(escaper.escaped(sent[start : start + step]) for start in range(0, len(sent), step))
    assert escaped.isascii() and json.loads(escaped) == texts


async def test_punctuation_inside_a_text_is_no_value_and_each_event_counts_alone(monkeypatch):
    monkeypatch.setattr(sizes, "MOST_VALUES", 10)
    event = b'data: {"a": "\\",[{,,,,,,,,,,,,", "b": [1, 2, 3]}\r\n\r\n'

    async def read(body):
        async def byte_by_byte():
            for byte in body:
                yield bytes([byte])

        headers, request = {"Content-Type": "text/event-stream"}, httpx2.Request("POST", "http://127.0.0.1")
        response = httpx2.Response(200, headers=headers, content=byte_by_byte(), request=request)
        await sizes.bound(Spools(None), response)
        return await response.aread()

    assert await read(event * 5) == event * 5
    with pytest.raises(httpx2.SSEError):
        await read(event[:-2] * 5)


async def test_a_models_answer_in_one_piece_has_a_limit(site):
    async def flood(_):
        return web.json_response({"choices": [{"message": {"content": "x" * 9_000_000}, "finish_reason": "stop"}]})

    server = StandIn()
    server.app.router.add_post("/chat/completions", flood)
    async with server:
        await site.profile(base_url=server.url)
        assert "over 8 MB in one piece" in ok(await site.admin.post("/api/profiles/main/test"))["detail"]


async def test_a_platforms_endless_answer_is_given_up(site):
    async def endless(request):
        stream = web.StreamResponse()
        await stream.prepare(request)
        with pytest.raises(ConnectionError):
            await pour(stream)
        return stream

    async def pour(stream):
        while True:
            await stream.write(b" " * 2**20)

    server = StandIn()
    server.app.router.add_post("/send", endless)
    async with server:
        rest = Rest(site.app.engine.guard, "The platform", server.url)
        with pytest.raises(Failed, match="over 8,000,000 bytes") as failure:
            await rest.call("POST", "/send", {})
        await rest.close()
    assert isinstance(failure.value.outcome, Unknown)
