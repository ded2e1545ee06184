"""Wiping SQLite's file while the store is in use."""

import asyncio
import random
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from engine.errors import Unavailable
from engine.store import open_store, residue, sqlite
from tests.site import ROOT

MARKER = "Zq7marker4xk"


@pytest.fixture
async def store(tmp_path, monkeypatch):
    """It has deleted rows of every size, some with overflow pages, from among rows that stay."""
    monkeypatch.setattr(residue, "SLICE_PAGES", 16)
    store, dice = await open_store(tmp_path), random.Random(1)
    sizes = [dice.randrange(300 if n % 100 else 20_000) for n in range(10_000)]
    rows = [(dice.random(), MARKER * dice.randrange(2) + "\r\n\x02\x05" * (size // 4)) for size in sizes]
    await run(store, "CREATE TABLE things (id REAL PRIMARY KEY, text TEXT) WITHOUT ROWID")
    await run(store, "INSERT INTO things VALUES (?, ?)", rows)
    await run(store, f"DELETE FROM things WHERE text LIKE '{MARKER}%'")
    yield store
    await store.close()


async def run(store, *statement):
    await store.write(lambda conn: conn.exec_driver_sql(*statement).close())


async def rows(store, query):
    return await store.read(lambda conn: conn.exec_driver_sql(query).all())


async def on_disk(folder):
    """Another process reads it: closing a descriptor in this one would drop SQLite's locks."""
    reader = await asyncio.create_subprocess_exec("cat", *folder.glob("*.db*"), stdout=asyncio.subprocess.PIPE)
    return MARKER.encode() in (await reader.communicate())[0]


async def test_writes_go_on_during_a_scrub_and_no_row_is_harmed(store, tmp_path):
    kept, dice = dict(await rows(store, "SELECT * FROM things")), random.Random(2)
    await asyncio.to_thread(checkpoint, tmp_path)
    assert await on_disk(tmp_path)
    scrubbing, written = asyncio.create_task(store.scrub()), 0
    while not scrubbing.done():
        more = {dice.random(): "b" * dice.randrange(300) for _ in range(20)}
        await run(store, "INSERT INTO things VALUES (?, ?)", list(more.items()))
        kept, written = kept | more, written + 1
    await scrubbing
    assert written > 10
    await run(store, "UPDATE things SET text = text || ''")
    assert not await on_disk(tmp_path)
    assert await rows(store, "PRAGMA integrity_check") == [("ok",)]
    assert dict(await rows(store, "SELECT * FROM things")) == kept


async def test_a_kill_in_the_middle_of_a_page_loses_no_row(store, tmp_path):
    kept = set(await rows(store, "SELECT * FROM things"))
    await store.close()
    for pages in (0, 40):
        command = (sys.executable, "-m", "tests.engine.store.scrubbing", tmp_path, str(pages))
        process = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=asyncio.subprocess.PIPE)
        kept |= {(float(key), "new") for key in (await process.communicate())[0].split()}
        assert process.returncode == -signal.SIGKILL
    store = await open_store(tmp_path)
    assert await rows(store, "PRAGMA integrity_check") == [("ok",)]
    assert set(await rows(store, "SELECT * FROM things")) >= kept
    await store.scrub()
    assert not await on_disk(tmp_path)
    await store.close()


def test_residue_that_moves_to_a_page_behind_the_wipe_is_wiped_too(tmp_path, monkeypatch):
    monkeypatch.setattr(residue, "SLICE_PAGES", 4)
    path, dice = tmp_path / "things.db", random.Random(0)
    with path.open("w+b") as file, closing(sqlite3.connect(path, isolation_level=None)) as raw:

        def insert(keys, texts):
            raw.execute("BEGIN")
            raw.executemany(
                "INSERT INTO things VALUES (?, ?)", [(k, dice.choice(texts) * dice.randrange(25)) for k in keys]
            )
            raw.execute("COMMIT")

        raw.executescript("PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA synchronous=OFF")
        raw.execute("CREATE TABLE things (id REAL PRIMARY KEY, text TEXT) WITHOUT ROWID")
        insert([dice.random() for _ in range(5000)], [MARKER, "stays" * 2])
        raw.execute(f"DELETE FROM things WHERE text LIKE '{MARKER}%'")
        wipe = residue.Wipe(file)
        while not wipe.step(raw):
            near = dice.random()
            insert([near + dice.random() / 100 for _ in range(50)], ["comes" * 2])
        assert MARKER.encode() not in file.read()


def checkpoint(folder):
    with closing(sqlite3.connect(folder / "stellwerk.db")) as other:
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")


async def test_a_long_reader_puts_the_scrub_off_and_never_passes_for_done(store, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "SCRUB_PATIENCE_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "stellwerk.db")) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM things;")
        await run(store, "INSERT INTO things VALUES (2, 'later')")
        with pytest.raises(Unavailable):
            await store.scrub()
    await store.scrub()
    assert not await on_disk(tmp_path)
    assert await store.write(lambda conn: conn.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar()) == 1000


async def test_a_file_that_was_switched_to_auto_vacuum_is_scrubbed_too(tmp_path):
    with closing(sqlite3.connect(tmp_path / "stellwerk.db")) as own:
        own.executescript(
            f"PRAGMA auto_vacuum=FULL; CREATE TABLE things (text); INSERT INTO things VALUES ('{MARKER}')"
        )
    store = await open_store(tmp_path)
    await run(store, "DELETE FROM things")
    await store.scrub()
    assert (await rows(store, "PRAGMA integrity_check"), await on_disk(tmp_path)) == ([("ok",)], False)
    await store.close()
