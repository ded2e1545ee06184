import asyncio
import base64
import io
import json
import random
import sqlite3
import tracemalloc
from contextlib import closing
from zipfile import ZipFile

import pytest
import zstandard
from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, event, func, select, text

from engine.errors import Conflict, Invalid, StartError
from engine.store import file_pieces, files, migrate, open_store, spools
from engine.store.files import File
from engine.store.spools import Spool
from engine.store.tables.files import file_pieces as pieces
from tests.site import ok

pytestmark = pytest.mark.filterwarnings("ignore:Sending a large body directly")  # The tests' own client does.

MB = 2**20
LARGE = random.Random(1).randbytes(2 * MB + 5)


def piece_count(conn):
    return conn.scalar(select(func.count()).select_from(pieces))


@pytest.fixture
async def spool(site):
    with closing(Spool(site.app.engine.spools, "ada")) as filled:
        await filled.write(LARGE)
        yield filled


@pytest.fixture
async def session(site):
    await (await site.agent()).ask("Hello")
    return (await site.sessions())[0]["id"]


@pytest.mark.both_stores
async def test_a_file_of_several_pieces_is_served_exported_archived_and_erased_whole(site):
    agent, store = await site.agent(), site.app.engine.store
    file = ok(await agent.http.post("/v1/files?name=a.zip", content=LARGE))["id"]
    await agent.ask("Look", attachments=[{"id": file}], user="ada")
    assert await store.read(piece_count) == 3
    [session] = await site.sessions()
    contact = ok(await site.admin.post("/api/contacts", json={"session": session["id"]}))

    async def exported():
        bundle = await site.admin.post(f"/api/contacts/{contact['id']}/export", json={})
        return ZipFile(io.BytesIO(bundle.content)).read(f"files/{file}/a.zip")

    assert await exported() == LARGE
    ok(await site.admin.post(f"/api/sessions/{session['id']}/archive"))
    assert await store.read(piece_count) == 0
    assert await exported() == LARGE
    served = await site.admin.get(f"/api/sessions/{session['id']}/archive/files/{file}")
    assert served.content == LARGE
    packed = (await site.admin.get(f"/api/sessions/{session['id']}/archive")).content
    archive = json.load(zstandard.open(io.BytesIO(packed)))
    [row] = [each["row"] for each in archive["rows"] if each["table"].startswith("file")]
    assert (archive["version"], base64.b64decode(row["content"]), row["converted"]) == (1, LARGE, None)

    ok(await site.admin.post(f"/api/sessions/{session['id']}/restore"))
    assert (await agent.http.get(f"/v1/sessions/s/files/{file}")).content == LARGE
    assert (await site.admin.delete(f"/api/contacts/{contact['id']}")).is_success
    assert await store.read(piece_count) == 0


@pytest.mark.sqlite_only
async def test_sending_a_file_and_keeping_its_copy_do_not_write_its_content_again(site, session, spool):
    store = site.app.engine.store
    upload = await files.upload(store, "ada", "a.zip", None, spool, 10 * MB)
    database = site.settings["data_dir"] / "stellwerk.db"
    with closing(sqlite3.connect(database, timeout=30, isolation_level=None)) as other:
        while other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            pass
        await store.write(files.attach, session, [upload])
        await store.write(file_pieces.write, upload.id, b"A copy", converted=True)
        await store.write(files.note, upload.id, problem="the model refused it")
        assert database.with_suffix(".db-wal").stat().st_size < MB / 2


@pytest.mark.both_stores
async def test_an_upload_is_stored_and_dropped_a_piece_at_a_time(site, session, spool):
    store, counts = site.app.engine.store, []

    class Watched:
        async def write(self, *args):
            result = await store.write(*args)
            counts.append(await store.read(piece_count))
            return result

    upload = await files.upload(Watched(), "ada", "a.zip", None, spool, 10 * MB)
    while await Watched().write(files.drop_unsent, upload.id):
        with pytest.raises(Invalid, match="has expired"):
            await store.write(files.attach, session, [upload])
    assert counts == [1, 2, 3, 2, 1, 0, 0]
    with pytest.raises(Invalid, match="no upload"):
        await store.read(files.uploaded, "ada", upload.id)


@pytest.mark.both_stores
async def test_an_upload_that_is_erased_half_way_leaves_nothing(site, spool):
    store = site.app.engine.store

    class Erasing:
        async def write(self, *args):
            await store.write(lambda conn: conn.execute(text("DELETE FROM files")))
            return await store.write(*args)

    with pytest.raises(Conflict, match="deleted while"):
        await files.upload(Erasing(), "ada", "a.zip", None, spool, 10 * MB)
    assert await store.read(piece_count) == 0


@pytest.mark.both_stores
async def test_the_first_download_that_succeeds_stays(site, session, spool):
    store, other = site.app.engine.store, Spool(site.app.engine.spools, "ada")
    failed, fetched = File("f", "a", "a/b", 0, "it failed", None), File("f", "a", "a/b", len(LARGE), None, None)
    await other.write(b"Other")
    for content in (spool, other):
        await store.write(files.keep, session, failed)
        assert await files.keep_download(store, session, fetched, content, "not yet")
    assert await store.read(files.of_session, session, ["f"]) == {"f": fetched}
    assert await store.read(file_pieces.read, "f") == LARGE


@pytest.mark.both_stores
@pytest.mark.parametrize("later", [LARGE, LARGE[:MB:-1]], ids=["the same", "another"])
async def test_half_a_download_is_no_content_and_is_mixed_with_no_other(site, session, spool, later):
    store, file = site.app.engine.store, File("f", "a", "a/b", 0, None, None)

    class Overtaken:
        read = store.read

        async def write(self, *args):
            result = await store.write(*args)
            if await store.read(piece_count) == 2 and await store.read(file_pieces.read, "f") is None:
                assert (await store.read(files.of_session, session, ["f"]))["f"].problem == "not yet"
                with closing(Spool(spools.Spools(None), "bob")) as second:
                    await second.write(later)
                    file.transcript = str(await files.keep_download(store, session, file, second, "not yet"))
            return result

    assert await files.keep_download(Overtaken(), session, file, spool, "not yet")
    assert (file.transcript, await store.read(file_pieces.read, "f")) == ("True", later)


async def test_uploads_that_end_together_take_turns_with_their_pieces(site, spool):
    waiting, counts = [], []

    class Watched:
        async def write(self, *args):
            waiting.append(len(getattr(args[1], "content", args[-1])))
            counts.append(waiting.count(MB))
            size = waiting[-1]
            result = await site.app.engine.store.write(*args)
            waiting.remove(size)
            return result

    await asyncio.gather(*(files.upload(Watched(), "ada", "a.zip", None, spool, 99 * MB) for _ in range(5)))
    assert (len(counts), max(counts)) == (15, 1)


@pytest.mark.both_stores
async def test_a_large_attachment_in_base64_is_stored_apart_and_stays_only_with_its_message(site, monkeypatch):
    await site.publish()
    agent, written = await site.key(messages_per_minute=1), []
    write = file_pieces.write
    monkeypatch.setattr(file_pieces, "write", lambda *a, **k: (written.append(len(a[2])), write(*a, **k)))
    attachments = [{"name": "a.zip", "data": base64.b64encode(LARGE).decode()}]
    assert [(await agent.post("Look", attachments=attachments)).status_code for _ in range(2)] == [200, 429]
    assert max(written) == MB and await site.app.engine.store.read(piece_count) == 3
    [file] = ok(await agent.http.get("/v1/sessions/s/messages"))["messages"][0]["attachments"]
    assert (await agent.http.get(f"/v1/sessions/s/files/{file['id']}")).content == LARGE


@pytest.fixture
def former(settings, tmp_path, monkeypatch):
    """Makes a database with the schema of 0.1.0 and these files, and gives what opens it."""

    def open_it():
        return open_store(tmp_path / "former", settings.get("database_url"))

    def fill(conn, contents):
        if conn.dialect.name == "postgresql":
            conn.exec_driver_sql("DROP SCHEMA public CASCADE")
            conn.exec_driver_sql("CREATE SCHEMA public")
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(migrate.FOLDER))
        command.upgrade(config, "0002")
        statement = text(
            "INSERT INTO files (id, name, media_type, size, transcript, created_at, content, converted)"
            " VALUES (:id, 'a', 'a/b', 7, 'Words', 0, :content, :copy)"
        )
        for file_id, (content, copy) in contents.items():
            conn.execute(statement, {"id": file_id, "content": content, "copy": copy})

    async def make(contents):
        with monkeypatch.context() as patched:
            for store in ("sqlite", "postgres"):
                patched.setattr(f"engine.store.{store}.migrate", lambda conn: fill(conn, contents))
            await (await open_it()).close()
        return open_it

    return make


async def assert_whole(store, contents):
    try:
        for file_id, both in contents.items():
            assert tuple([await store.read(file_pieces.read, file_id, converted=c) for c in (False, True)]) == both
        details = await store.read(files.of_session, None, list(contents))
        assert details == {each: File(each, "a", "a/b", 7, None, "Words") for each in contents}
        await store.write(lambda conn: conn.execute(text("DELETE FROM files")))
        assert await store.read(piece_count) == 0
    finally:
        await store.close()


@pytest.mark.both_stores
async def test_the_migration_keeps_every_content_and_copy(former):
    contents = {"large": (LARGE, LARGE[::-1]), "even": (LARGE[:MB], b""), "empty": (b"", None), "failed": (None, None)}
    await assert_whole(await (await former(contents))(), contents)


@pytest.mark.sqlite_only
async def test_the_migration_goes_on_after_a_failure_and_needs_little_disk_and_memory(former, tmp_path):
    contents = {f"file{number}": (bytes([number]) * 8 * MB, None) for number in range(8)}
    open_it, sizes = await former(contents), []

    def watch(conn, cursor, statement, *_):
        if statement == "COMMIT":
            sizes.append(sum(path.stat().st_size for path in (tmp_path / "former").iterdir()))
            if len(sizes) == 3:
                raise StartError("the power has failed")

    event.listen(Engine, "before_cursor_execute", watch)
    try:
        with pytest.raises(StartError, match="power"):
            await open_it()
        tracemalloc.start()
        store = await open_it()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        event.remove(Engine, "before_cursor_execute", watch)
    await assert_whole(store, contents)
    assert max(sizes) < (64 + 3 * 8 + 3) * MB
    assert peak < 6 * MB
