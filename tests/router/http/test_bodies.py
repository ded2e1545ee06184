"""Bodies that are large, slow or never end."""

import asyncio
import base64
import gc
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.json_values import ValueCount
from engine.store import files, spools
from router import server
from router.http import bodies
from tests.site import ADMIN_TOKEN, ok, refused, until
from tests.standins.base import WAIT_SECONDS
from tests.timing import LIMIT_SECONDS
from tests.uploads import Upload
from tests.visitors import Visitor, widget

VISITOR = "a-visitors-token-0123456789-0123456789"


@pytest.fixture
async def agent(site):
    return await site.agent()


def on_disk(site):
    return site.app.engine.spools._on_disk.total()


async def disk_holds(site, at_least, at_most=float("inf")):
    async def probe():
        return at_least <= on_disk(site) <= at_most

    await until(probe)


@pytest.mark.parametrize(
    "path",
    ["/visitor/site/files", "/visitor/site/messages", "/v1/sessions/s/messages", "/hooks/site", "/api/files", "/mcp"],
)
async def test_a_body_that_stalls_waits_on_disk_and_is_ended(site, agent, path, monkeypatch, time_runs_out):
    await widget(site)
    monkeypatch.setattr(bodies, "PATIENCE_SECONDS", LIMIT_SECONDS)
    token = {"visitor": VISITOR, "v1": agent.key}.get(path.split("/")[1], ADMIN_TOKEN)
    async with Upload(site, path, token, 1_000_000) as upload:
        await upload.send(spools.SMALL + 1)
        await disk_holds(site, spools.SMALL + 1)
        await time_runs_out()
        assert await upload.answer() == (408, "body_too_slow")
        assert await upload.is_closed()
    await disk_holds(site, 0, 0)


async def test_a_slow_but_steady_sender_keeps_its_deadline_ahead_and_a_trickle_does_not():
    clock = asyncio.get_running_loop().time()
    steady, trickle, burst = deadlines = [bodies.Deadline() for _ in range(3)]
    for deadline in deadlines:
        deadline._now = lambda: clock
    burst.put_off(24_000_000)
    for _ in range(100):
        clock += 30
        assert steady.when > clock
        steady.put_off(30 * 2000)
        trickle.put_off(1)
    assert max(trickle.when, burst.when) < clock - 2900


@pytest.mark.parametrize("sent", [b"", b"GET / HT", b"POST /v1/files HTTP/1.1\r\nContent-Length: 9\r\n\r\n"])
async def test_a_connection_that_no_route_reads_is_closed_when_it_falls_silent(site, monkeypatch, sent):
    monkeypatch.setattr(server, "SILENT_SECONDS", 0.2)
    await site.restart()
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    writer.write(sent)
    async with asyncio.timeout(WAIT_SECONDS):
        if sent.startswith(b"POST"):
            assert b"401" in await reader.readuntil(b"}}")
            writer.write(b"x")
        with suppress(ConnectionError):
            assert await reader.read() == b""
    writer.close()


async def test_a_header_without_end_is_refused(site):
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    writer.write(b"GET /healthz HTTP/1.1\r\nX-Long: " + b"x" * 65_520)
    assert b"headers are over 65,536 bytes" in await asyncio.wait_for(reader.read(), WAIT_SECONDS)
    writer.close()


@pytest.mark.both_stores
async def test_an_upload_counts_before_it_is_read_and_not_at_all_if_it_breaks_off(site, agent):
    channel = await widget(site, address_upload_megabytes_per_day=1)
    async with Upload(site, "/visitor/site/files", VISITOR, 900_000) as first:
        await first.send(100_000)
        await disk_holds(site, 1)
        async with Upload(site, "/visitor/site/files", VISITOR + "2", 900_000) as second:
            assert await second.answer() == (429, "too_many_uploads")

    async def there_is_room_again():
        return (await Visitor(site, channel).http.post("/files", content=b"x" * 900_000)).is_success

    await until(there_is_room_again)


async def test_an_upload_that_names_no_length_counts_as_it_arrives(site, agent):
    visitor = Visitor(site, await widget(site, contact_upload_megabytes_per_day=2))

    async def pieces(count):
        for _ in range(count):
            yield b"x" * 100_000

    assert ok(await visitor.http.post("/files", content=pieces(15)))["size"] == 1_500_000
    refused(await visitor.http.post("/files", content=pieces(6)), 429, "too_many_uploads")
    ok(await visitor.http.post("/files", content=pieces(5)))


async def test_large_bodies_take_turns_in_memory_and_leave_it_before_the_reply(site, agent, model, monkeypatch):
    monkeypatch.setattr(spools, "MOST_IN_MEMORY", 1)
    model.hold()
    attachments = [{"name": "a.bin", "data": base64.b64encode(b"\1" * 200_000).decode()}]
    asked = [asyncio.create_task(agent.ask("hi", f"s{n}", attachments=attachments)) for n in range(3)]
    steps = [await model.next() for _ in asked]
    ok(await agent.http.post("/v1/files", content=b"x" * 100_000))
    assert not [each for each in gc.get_objects() if isinstance(each, files.Inline) and each.name == "a.bin"]
    for step in steps:
        await step.reply("Done.")
    assert all(reply.startswith("Done.") for reply in await asyncio.gather(*asked))


async def test_a_large_content_waits_for_room_and_a_small_one_does_not():
    room, entered = spools.Spools(None), []

    async def enter(size):
        async with room.in_memory(size):
            entered.append(size)

    async with room.in_memory(30 * 2**20):
        waiting = asyncio.create_task(enter(20 * 2**20))
        await asyncio.sleep(0)
        await enter(100)
        assert entered == [100]
    await waiting


async def test_one_sender_cannot_take_all_the_room_on_disk(site, agent, monkeypatch):
    monkeypatch.setattr(spools, "MOST_ON_DISK", 2_000_000)
    monkeypatch.setattr(spools, "MODEST_SHARE", 500_000)
    async with Upload(site, "/hooks/any", VISITOR, 2_000_000) as greedy:
        await greedy.send(900_000)
        await disk_holds(site, 800_000)
        ok(await agent.http.post("/v1/files", content=b"x" * 400_000))
        await greedy.send(300_000)
        assert await greedy.answer() == (503, "overloaded")


async def test_a_large_file_is_served_whole_from_disk(site, agent):
    content = bytes(range(256)) * 4001
    file = ok(await agent.http.post("/v1/files", content=content))
    await agent.ask("hi", attachments=[{"id": file["id"]}])
    assert (await agent.http.get(f"/v1/sessions/s/files/{file['id']}")).content == content
    await disk_holds(site, 0, 0)


@given(st.lists(st.text('\\",[{a', max_size=6), min_size=1), st.integers(1, 9))
def test_values_are_counted_alike_wherever_the_text_is_cut(strings, step):
    text, count = json.dumps(strings).encode(), ValueCount()
    for start in range(0, len(text), step):
        count.feed(text[start : start + step])
    assert count.values == len(strings)
