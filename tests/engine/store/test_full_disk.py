"""SQLite on a disk that is really full."""

import asyncio
import os
import sqlite3
from contextlib import AsyncExitStack, closing

import pytest
from sqlalchemy import insert

from engine.store import open_store
from engine.store.tables.config import installation
from tests import accounts, releases
from tests.accounts import PASSWORD, member
from tests.command_line import CommandLine
from tests.router.web.console.pages import shows, signed_in
from tests.site import Process, ok, refused, until
from tests.small_disk import MEGABYTE, small_disk
from tests.uploads import Upload

pytestmark = pytest.mark.filterwarnings("ignore:Sending a large body")

MARKER = b"Zq7marker4xk"
RESERVE = 8 * MEGABYTE
"""A running server frees its reserve for a moment with each write that needs it. The tests must not take it then."""


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 64) as mounted:
        yield mounted


@pytest.fixture
async def site(model, disk):
    process = Process(model, data_dir=disk.folder / "data")
    process.launcher = disk.launcher
    async with process.running():
        yield process
    assert "Traceback" not in process.log


async def is_refused(agent):
    response = await agent.post("Is there room?", "probe")
    return response.status_code == 503 and response.json()["error"]["reason"] == "disk_full"


async def test_the_owner_is_told_signs_in_and_erases_and_the_server_goes_on(site, disk, receiver, tmp_path):
    await site.profile(inputs=["file"])
    agent = await site.agent(inputs=["file"])
    await member(site, "owner")
    ok(await site.admin.put("/api/alerts/hook", json={"url": receiver.url, "agents": ["shop"]}))
    for number in range(4):  # Together they are twice the reserve.
        content = (MARKER + os.urandom(1012)) * 4096
        file = ok(await agent.http.post("/v1/files", params={"name": "dump.bin"}, content=content))
        await agent.ask("Look", attachments=[{"id": file["id"]}], user="ada", headers={"Idempotency-Key": f"{number}"})
    [session] = await site.sessions()

    disk.fill(leaving=11 * MEGABYTE)  # Enough for a log that has grown meanwhile.
    assert "nearly full" in (await receiver.received(1))[0].json["text"]
    ok(await site.client().get("/healthz"))

    async def stays_full():
        disk.fill_around(RESERVE)
        return await is_refused(agent) and len(receiver.requests) > 1

    await until(stays_full)
    assert "disk is full" in receiver.requests[1].json["text"]
    outcome = await CommandLine(tmp_path, site).run("doctor")
    assert outcome.status == 1 and "FAILED  database: The database's disk is full" in outcome.out
    owner = accounts.browser(site)
    ok(await owner.post("/api/sign-in", json={"email": "owner@example.com", "password": PASSWORD}))
    disk.fill_around(RESERVE)
    assert "disk is full" in refused(await site.client().get("/healthz"), 503, "store_unavailable")
    ok(await owner.delete(f"/api/sessions/{session['id']}"))

    assert await agent.ask("And now?", "new") == "You said: And now?"
    ok(await site.client().get("/healthz"))
    await site.stop()
    stored = (disk.from_outside / "data/stellwerk.db").read_bytes()
    (tmp_path / "copy.db").write_bytes(stored)
    with closing(sqlite3.connect(tmp_path / "copy.db")) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert MARKER not in stored


async def test_a_server_that_has_filled_its_disk_itself_can_still_delete(site, disk):
    await site.profile(inputs=["file"])
    agent, number = await site.agent(inputs=["file"]), 0
    for size in (10 * MEGABYTE, MEGABYTE):
        while (file := await agent.http.post("/v1/files", params={"name": "a.bin"}, content=bytes(size))).is_success:
            number += 1
            await agent.post("Look", f"s{number}", attachments=[{"id": file.json()["id"]}], response_mode="async")
        assert "full" in file.text
    ok(await site.admin.delete(f"/api/sessions/{min(each['id'] for each in await site.sessions())}"))
    assert await agent.ask("And now?", "new") == "You said: And now?"


async def test_one_strangers_stalled_bodies_do_not_fill_the_disk(model, tmp_path):
    with small_disk(tmp_path / "larger", 128) as disk:
        site = Process(model, data_dir=disk.folder / "data")
        site.launcher = disk.launcher
        async with site.running(), AsyncExitStack() as stack:
            agent, answers = await site.agent(), []
            for _ in range(70):
                upload = await stack.enter_async_context(Upload(site, "/hooks/any", "none", 2_000_000))
                await upload.send(1_900_000)
                answers.append(asyncio.create_task(upload.answer()))
                stack.callback(answers[-1].cancel)
            answered, _ = await asyncio.wait(answers, return_when=asyncio.FIRST_COMPLETED)
            assert {answer.result() for answer in answered} == {(503, "overloaded")}
            assert await agent.ask("Is there room?") == "You said: Is there room?"


async def test_a_turn_waits_for_room_and_a_restart_meanwhile_is_no_crash(site, disk, model, tmp_path):
    agent = await site.agent()
    model.hold()
    receipt, step = await agent.send("Hello"), await model.next()

    async def stays_full():
        disk.fill_around(RESERVE)
        return "disk is full" in site.log

    await until(stays_full)
    await step.reply("Kept.")
    await site.stop()
    disk.clear()
    await site.start()
    step, site.log = await model.next(), ""
    await until(stays_full)
    await step.reply("Kept.")
    assert len(await agent.history()) == 1
    disk.clear()
    assert (await agent.final(receipt))["status"] == "answered"
    await site.stop()
    (tmp_path / "copy.db").write_bytes((disk.from_outside / "data/stellwerk.db").read_bytes())
    with closing(sqlite3.connect(tmp_path / "copy.db")) as conn:
        assert conn.execute("SELECT crashes FROM turns").fetchall() == [(0,), (0,)]


async def test_a_start_names_a_full_disk_and_needs_little_room(site, disk):
    agent = await site.agent()
    await site.stop()
    disk.fill()
    with pytest.raises(AssertionError, match="its disk is full"):
        await site.start()
    await site.process.wait()
    disk.fill(leaving=MEGABYTE // 2)
    await site.start()
    assert await is_refused(agent)
    ok(await site.admin.delete("/api/agents/shop"))


async def test_the_console_says_so_on_every_page(site, disk, browser):
    page = await signed_in(browser, site, "staff")
    disk.fill_around(RESERVE)
    await page.reload()
    await shows(page, "The database's disk is")


async def test_the_log_shrinks_after_a_burst(tmp_path):
    async def is_small():
        return (tmp_path / "stellwerk.db-wal").stat().st_size < MEGABYTE

    store = await open_store(tmp_path)
    try:
        await store.write(lambda conn: conn.execute(insert(installation).values(name="a", value=bytes(40 * MEGABYTE))))
        await until(is_small)
    finally:
        await store.close()


async def test_targets_of_the_first_release_get_the_alert_unless_they_chose(outside, tmp_path):
    releases.unpack("0.1.0", tmp_path)
    every = '["waiting", "follow_up", "channel", "budget", "canary"]'
    with closing(sqlite3.connect(tmp_path / "stellwerk.db")) as conn, conn:
        for name, kinds in [("all", every), ("some", '["waiting"]')]:
            conn.execute(
                "INSERT INTO resources VALUES ('alert target', '', ?, '', ?, x'', 0)", [name, f'{{"kinds": {kinds}}}']
            )
    await (await open_store(tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "stellwerk.db")) as conn:
        assert conn.execute("SELECT name FROM resources WHERE config LIKE '%\"disk\"%'").fetchall() == [("all",)]
