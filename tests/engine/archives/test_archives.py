import asyncio
import base64
import io
import json
import os
import random
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
import zstandard
from sqlalchemy import delete, insert, select, update

from engine.archives import exchange, format, parts, rows
from engine.base.ids import digest
from engine.messages import Inbound, Origin
from engine.store import files
from engine.store.tables import whole_schema
from engine.store.tables.archives import archive_parts, archives
from engine.store.tables.contacts import attribute_values, contacts
from engine.store.tables.desk import handoffs
from tests.accounts import member
from tests.engine.chats.chats import Chat, Notebook, titles
from tests.site import Process, ok, refused
from tests.standins.model import calling

HERE = Path(__file__).parent
NOTES = 'Größe \u2028 "42"\n'.encode() * 50


def unpacked(content):
    return json.loads(zstandard.ZstdDecompressor().stream_reader(content).read())


async def fill(chat, model):
    """With an attachment, a tool call and a summary."""
    model.script = calling
    await chat.ask("See this", attachments=[{"name": "notes.txt", "data": base64.b64encode(NOTES).decode()}])
    await chat.ask('read {"lines": 30000}')
    await chat.ask("Thanks")
    assert ok(await chat.post("/compact"))["compacted"]


async def readable(chat):
    """All that the account can read of it."""
    page = await chat.page()
    file = await chat.get(f"/files/{page['messages'][0]['attachments'][0]['id']}")
    return page, file.content, ok(await chat.get("/export", format="json")), ok(await chat.get("/turns"))


def every_row(conn):
    found = {}
    for table in (*rows.carried(), handoffs):
        ordered = conn.execute(select(table).order_by(*table.primary_key))
        found[table.name] = [{**row, "number": None} for row in ordered.mappings()]
    return found


async def replace_archive(site, archive_id, content, *, vouch=False):
    store, path = site.app.engine.store, site.settings["data_dir"] / "archives" / f"{archive_id}.json.zst"
    if store.shared:
        await store.write(lambda conn: conn.execute(delete(archive_parts)))
        await store.write(parts.save, archive_id, io.BytesIO(content))
    else:
        path.write_bytes(content)
    if vouch:
        await store.write(lambda conn: conn.execute(update(archives).values(digest=digest(content))))


def test_archives_can_carry_all_that_hangs_on_a_session():
    """Rows that hang on a counted key are not carried, so that must stay the search index alone."""
    for table in whole_schema().sorted_tables:
        if any(key.column.table in rows.carried() and key.ondelete == "CASCADE" for key in table.foreign_keys):
            assert table in rows.carried() or table.name == "message_words"


@pytest.mark.both_stores
async def test_an_archived_chat_is_read_without_change_and_restored_whole(chat, site, model):
    Notebook(site)
    await fill(chat, model)
    store = site.app.engine.store
    stored, seen = await store.read(every_row), await readable(chat)
    assert seen[1] == NOTES and stored["summaries"]

    assert ok(await chat.post("/archive")) == ok(await chat.post("/archive"))
    assert not any((await store.read(every_row)).values())
    assert (await titles(site.admin), await titles(site.admin, "/api/me/archives")) == ([], ["See this"])
    content = (await chat.get("/archive")).content
    tables = {name for name in stored if stored[name]} - {"file_pieces"}  # These are joined in their file's row.
    assert {line["table"] for line in unpacked(content)["rows"]} == tables
    assert ((await chat.view())["state"], await readable(chat)) == ("archived", seen)
    for attempt in (chat.post("/messages", text="Hello?"), chat.change(title="x"), chat.post("/compact")):
        refused(await attempt, 409, "archived")
    assert (await chat.get("/archive")).content == content

    ok(await chat.post("/restore"))
    assert await store.read(every_row) == stored
    assert not list(site.settings["data_dir"].glob("archives/*"))
    await chat.ask("And now?")
    assert "Summary of the earlier" in model.exchanges[-1].system

    ok(await chat.post("/archive"))
    ok(await site.admin.delete(chat.path))
    refused(await chat.get(), 404, "not_found")
    assert not list(site.settings["data_dir"].glob("archives/*"))


@pytest.mark.both_stores
async def test_a_kill_at_any_step_loses_nothing(model, settings, store_kind, tmp_path):
    die_at = tmp_path / "die-at"
    die_at.write_text("")

    class Mortal(Process):
        def environment(self):
            usual = super().environment()
            return {**usual, "PYTHONPATH": f"{HERE / 'mortal'}{os.pathsep}{usual['PYTHONPATH']}", "DIE_AT": str(die_at)}

    steps = [
        ("/archive", "before fsync", "idle"),
        ("/archive", "after save", "idle"),
        ("/archive", "after put_away", "idle"),  # Before its commit.
        ("/archive", None, "archived"),
        ("/restore", "after bring_back", "archived"),
        ("/restore", "before sweep", "idle"),
    ]
    async with Mortal(model, **settings).running() as process:
        chat = await Chat.start(process)
        await fill(chat, model)
        seen = await readable(chat)
        for route, moment, state in steps if store_kind == "sqlite" else steps[2:]:
            if moment:
                die_at.write_text(moment)
                with pytest.raises(httpx.TransportError):
                    await chat.post(route)
                await process.process.wait()
                die_at.write_text("")
            else:
                ok(await chat.post(route))
                await process.kill()
            await process.start()
            assert ((await chat.view())["state"], await readable(chat)) == (state, seen), moment
        await chat.ask("Still there?")


@pytest.mark.both_stores
async def test_a_damaged_archive_gets_a_clear_error_and_is_left_as_it_is(chat, site):
    await chat.ask("hello")
    ok(await chat.post("/archive"))
    good = (await chat.get("/archive")).content
    plain = zstandard.ZstdDecompressor().stream_reader(good).read()
    newer = zstandard.compress(plain.replace(b'"version":1', b'"version":2', 1))
    for bad, vouch, code in (
        (good[:-20], False, "archive_damaged"),
        (b"", False, "archive_damaged"),
        (good[:-20], True, "archive_damaged"),
        (zstandard.compress(plain.replace(b'"table":"history"', b'"table":"other"')), True, "archive_damaged"),
        (newer, True, "archive_too_new"),
    ):
        await replace_archive(site, chat.id, bad, vouch=vouch)
        refused(await chat.post("/restore"), 409, code)
        refused(await chat.get("/messages"), 409, code)
        assert (await titles(site.admin), await titles(site.admin, "/api/me/archives")) == ([], ["hello"])
    assert (await chat.get("/archive")).content == newer
    await replace_archive(site, chat.id, good, vouch=True)
    ok(await chat.post("/restore"))


@pytest.mark.both_stores
async def test_an_archive_of_version_1_still_opens(site, model):
    """Never edit the sample. If a migration breaks this, raise `format.VERSION` and add to `format.UPGRADES`."""
    chat = await Chat.start(site)
    ok(await chat.post("/archive"))
    sample = (HERE / "archive-1.json").read_bytes().replace(b"chat_sample", chat.id.encode())
    await replace_archive(site, chat.id, zstandard.compress(sample), vouch=True)
    ok(await chat.post("/restore"))
    page, file, *_ = await readable(chat)
    assert (file, len(page["messages"]), len(page["tool_calls"])) == (b"milk", 6, 1)
    await chat.ask("And now?")
    assert "Summary of the earlier" in model.exchanges[-1].system


async def test_what_cannot_be_archived_safely_stays(chat, site, model, monkeypatch):
    model.hold()
    await chat.send("hello")
    refused(await chat.post("/archive"), 409, "turn_running")
    await (await model.next()).reply("Hi")
    await chat.reaches("idle")

    folder = site.settings["data_dir"] / "archives"
    folder.write_text("in the way")
    assert "Nothing was changed" in refused(await chat.post("/archive"), 503, "archive_not_written")
    folder.unlink()

    with monkeypatch.context() as patch:
        patch.setattr(format, "LARGEST", -1)
        refused(await chat.post("/archive"), 413, "archive_too_large")

    fingerprint, pack = await site.app.engine.store.read(rows.fingerprint, chat.id), exchange.pack
    ok(await chat.change(title="Renamed meanwhile"))
    monkeypatch.setattr(exchange, "pack", lambda *arguments: pack(*arguments) and fingerprint)
    refused(await chat.post("/archive"), 409, "changed")
    assert (await chat.view())["title"] == "Renamed meanwhile"


async def test_a_sweep_deletes_the_files_of_deleted_rows_and_no_others(chat, site):
    ok(await chat.post("/archive"))
    folder = site.settings["data_dir"] / "archives"
    stranger = folder / "chat_of_a_later_backup.json.zst"
    stranger.write_bytes(b"x")
    await site.app.engine.store.write(lambda conn: conn.execute(delete(archives)))
    await site.app.engine.archiver.sweep()
    assert list(folder.iterdir()) == [stranger]


@pytest.mark.both_stores
async def test_a_session_is_archived_and_its_contact_can_write_again(site, model):
    agent, staff = await site.agent(), await member(site, "staff")
    once = {"Idempotency-Key": "once"}
    ok(await agent.post("Where is my parcel?", headers=once, user="ada"))
    [old] = await site.sessions()
    path = f"/api/sessions/{old['id']}"
    ok(await staff.post(f"{path}/takeover"))
    refused(await site.admin.post(f"{path}/archive"), 409, "with_staff")
    ok(await staff.post(f"{path}/handback"))
    said = await site.messages(old["id"])
    ok(await site.admin.post(f"{path}/archive"))
    assert await titles(staff, "/api/archives", q="parcel ADA") == ["ada: Where is my parcel?"]
    assert ok(await staff.get(f"{path}/archive/messages"))["messages"] == said

    refused(await agent.post("Where is my parcel?", headers=once, user="ada"), 409, "archived")
    assert await site.sessions() == []
    await agent.ask("Hello again", user="ada")
    assert model.exchanges[-1].texts() == ["Hello again"]

    ok(await site.admin.post(f"{path}/restore"))
    assert await site.messages(old["id"]) == said
    await agent.ask("Still me", user="ada")
    assert model.exchanges[-1].texts() == ["Hello again", "Still me"]

    ok(await site.admin.post(f"{path}/archive"))
    ok(await site.admin.delete("/api/agents/shop"))
    assert await titles(staff, "/api/archives") == []


@pytest.mark.both_stores
async def test_a_platforms_redelivery_after_archiving_changes_nothing(site, model):
    await site.publish()
    origin, inbound = Origin("shop", "bot"), Inbound("42", "hello", dedupe="update 1")
    await (await site.app.engine.follow(origin, inbound)).wait()
    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/archive"))
    changes = await asyncio.gather(*(site.app.engine.receive(origin, inbound) for _ in range(3)))
    assert all(change.duplicate for change in changes)
    assert (await site.sessions(), len(model.exchanges)) == ([], 1)


@pytest.mark.both_stores
async def test_rows_that_hang_on_a_session_through_others_or_point_at_it_come_back(site):
    await (await site.agent()).ask("hello")
    await site.publish("other")
    [session] = await site.sessions()
    path, store = f"/api/sessions/{session['id']}", site.app.engine.store
    ok(await site.admin.post(f"{path}/takeover"))
    ok(await site.admin.post(f"{path}/handback"))

    def note(conn):
        conn.execute(delete(contacts))
        conn.execute(insert(contacts).values(id="c", session_id=session["id"], is_trial=False, created_at=1))
        for name in ("other", "shop"):
            row = {"contact_id": "c", "name": name, "value": [1], "source": "agent", "agent": name, "updated_at": 1}
            conn.execute(insert(attribute_values).values(row))

    await store.write(note)
    stored = await store.read(every_row)
    assert stored["handoffs"][0]["asked_in"] == session["id"]
    ok(await site.admin.post(f"{path}/archive"))
    ok(await site.admin.delete("/api/agents/other"))
    ok(await site.admin.post(f"{path}/restore"))
    assert await store.read(every_row) == stored | {"attribute_values": stored["attribute_values"][1:]}


@pytest.mark.both_stores
async def test_export_and_erasure_of_a_contact_reach_their_archives_and_groups(site):
    await site.publish()
    origin = Origin("shop", "bot", messages_per_minute=30)
    file = files.inline("notes.txt", None, NOTES, "ada")
    for inbound in (
        Inbound("private", "my secret", (file,), user_id="ada"),
        Inbound("group", "from Ada", user_id="ada", is_group=True),
        Inbound("group", "from Bob", user_id="bob", is_group=True),
        Inbound("other", "unrelated", user_id="bob"),
    ):
        await (await site.app.engine.follow(origin, inbound)).wait()
    ids = {session["key"]: session["id"] for session in await site.sessions()}
    contact = ok(await site.admin.post("/api/contacts", json={"session": ids["private"]}))["id"]
    for session_id in ids.values():
        ok(await site.admin.post(f"/api/sessions/{session_id}/archive"))

    with ZipFile(io.BytesIO((await site.admin.post(f"/api/contacts/{contact}/export")).content)) as bundle:
        whole = b"".join(map(bundle.read, bundle.namelist()))
    assert all(part in whole for part in (b"my secret", b"from Ada", NOTES)) and b"from Bob" not in whole
    ok(await site.admin.delete(f"/api/contacts/{contact}"))
    assert await titles(site.admin, "/api/archives") == ["bob: unrelated", "group: [erased]"]
    assert not list(site.settings["data_dir"].glob(f"archives/{ids['private']}*"))


@pytest.mark.both_stores
async def test_an_archive_of_several_parts_comes_back_whole(chat, site, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 300_000)
    content = random.Random(1).randbytes(1_000_000)
    file = ok(await site.admin.post("/api/me/files", params={"name": "a.bin"}, content=content))
    await chat.ask("Keep this", attachments=[{"id": file["id"]}])
    [kept] = next(message for message in (await chat.page())["messages"] if message["role"] == "user")["attachments"]
    size = ok(await chat.post("/archive"))["size"]
    assert len((await chat.get("/archive")).content) == size
    assert (await chat.get(f"/files/{kept['id']}")).content == content
    ok(await chat.post("/restore"))
    assert (await chat.get(f"/files/{kept['id']}")).content == content


@pytest.mark.parametrize("damaged", [False, True])
async def test_a_deleted_archive_takes_its_key_events_along_if_it_can_name_them(site, model, damaged):
    model.script = calling
    await (await site.agent(key_events={})).ask('open_key_event {"type": "refund", "summary": "Private"}', user="ada")
    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/archive"))
    if damaged:
        await replace_archive(site, session["id"], b"rot")
    ok(await site.admin.delete(f"/api/sessions/{session['id']}/archive"))
    assert await titles(site.admin, "/api/archives") == []
    assert len(ok(await site.admin.get("/api/key-events"))["key_events"]) == (1 if damaged else 0)
