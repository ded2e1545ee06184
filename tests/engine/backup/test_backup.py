"""`stellwerk backup` and `restore`."""

import asyncio
import io
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from itertools import count

import pytest
import zstandard

from engine.backup import backup, data_folder
from engine.backup.backup import back_up
from engine.backup.restoration import restore
from engine.backup.scratch import PREFIX, scratch
from engine.errors import StartError
from tests import releases
from tests.releases import shop
from tests.site import ENCRYPTION_KEY, Site, ok, until

RELEASED = releases.packed(releases.versions()[-1])


async def test_a_lost_data_folder_comes_back_from_a_backup_with_its_key(cli, data_dir, outside, held):
    assert "--without-key" in await cli.refused("backup", "b.tar.zst")
    assert "It holds the encryption key" in await cli.ok("backup", "b.tar.zst", "--with-key")
    assert (cli.folder / "b.tar.zst").stat().st_mode & 0o777 == 0o600
    assert "exists already" in await cli.refused("backup", "b.tar.zst", "--with-key")
    shutil.rmtree(data_dir)
    assert "archives: 1" in await cli.ok("restore", "b.tar.zst")
    assert {path.name for path in cli.folder.iterdir()} == {"b.tar.zst", "data"}
    assert {path.stat().st_mode & 0o077 for path in (data_dir, *data_dir.rglob("*")) if path.suffix != ".lock"} == {0}
    await shop.check(outside, held, restored=True, data_dir=data_dir)


async def test_a_backup_without_the_key_holds_none_and_needs_the_right_one(data_dir, key, tmp_path):
    file, new = tmp_path / "b", tmp_path / "new"
    await back_up(data_dir, None, None, file, with_key=False)
    with zstandard.open(file) as stream:
        assert key.encode() not in stream.read()
    for wrong in (None, ENCRYPTION_KEY):
        with pytest.raises(StartError, match="needs the encryption key from when it was made"):
            await restore(file, new, None, wrong, replace=False)
    assert list(new.iterdir()) == []
    shutil.copy(data_dir / "encryption-key", new)
    done = await restore(file, new, None, None, replace=False)
    assert (done.contents.counts["agents"], done.aside) == (1, None)


@pytest.mark.both_stores
async def test_a_backup_under_load_holds_all_that_was_answered_before_it(site, model, settings, tmp_path):
    agent, answered, file = await site.agent(), [], tmp_path / "b"

    async def talk():
        for number in count():
            await agent.ask("Hello", f"s{number}")
            answered.append(f"s{number}")

    talking = asyncio.create_task(talk())
    await model.until(lambda: len(answered) > 5)
    before, store = list(answered), (settings["data_dir"], settings.get("database_url"), settings.get("encryption_key"))
    while answered == before:  # Until a backup has had a turn end beside it.
        file.unlink(missing_ok=True)
        await asyncio.to_thread(asyncio.run, back_up(*store, file, with_key=True))
    talking.cancel()

    await restore(file, tmp_path / "new", None, None, replace=False)
    with closing(sqlite3.connect(tmp_path / "new/stellwerk.db")) as conn:
        assert conn.execute("PRAGMA foreign_key_check").fetchall() == []
        torn = "SELECT id FROM sessions WHERE last_event != (SELECT max(id) FROM events WHERE session_id = sessions.id)"
        assert conn.execute(torn).fetchall() == []
    async with Site(model, data_dir=tmp_path / "new").running() as restored:
        agent.http = restored.client(agent.key)
        assert [len(await agent.history(session)) for session in before] == [2] * len(before)


@pytest.mark.both_stores
async def test_data_is_replaced_only_when_asked_and_never_under_a_server(site, settings, key):
    await site.save("other")
    url = settings.get("database_url")
    target = (RELEASED, settings["data_dir"], url, key if url else None)
    with pytest.raises(StartError, match="Stellwerk process is using"):
        await restore(*target, replace=True)
    await site.stop()
    with pytest.raises(StartError, match="holds data already"):
        await restore(*target, replace=False)
    await site.start()
    ok(await site.admin.get("/api/agents/other"))
    await site.stop()
    aside = (await restore(*target, replace=True)).aside
    if aside:
        site.settings["data_dir"] = aside
        await site.start()
        ok(await site.admin.get("/api/agents/other"))
    assert bool(aside) == (not url)


async def test_a_damaged_or_foreign_file_is_refused_and_changes_nothing(tmp_path):
    whole, escaping = RELEASED.read_bytes(), io.BytesIO()
    with tarfile.open(fileobj=escaping, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("../../outside"))
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(50, len(whole), 1999)]
    cut = [whole[:at] for at in range(0, len(whole) - 100, 1999)]
    for content in (b"some text", zstandard.compress(escaping.getvalue()), *flipped, *cut):
        (tmp_path / "b").write_bytes(content)
        with pytest.raises(StartError, match="damaged or cut off"):
            await restore(tmp_path / "b", tmp_path / "new", None, None, replace=True)
        assert {path.name for path in tmp_path.rglob("*")} == {"b", "new"}


async def test_an_archive_that_is_restored_meanwhile_is_not_lost(data_dir, outside, held, tmp_path, monkeypatch):
    outside.telegram.server.chats[shop.CHAT] = []
    before = backup.unpack(RELEASED, tmp_path / "before")
    loop, read = asyncio.get_running_loop(), data_folder.open_archive
    async with outside.site(data_dir=data_dir).running() as site:

        def after_its_restore(*arguments):
            restoring = site.admin.post(f"/api/sessions/{held['archive']}/restore")
            ok(asyncio.run_coroutine_threadsafe(restoring, loop).result())
            return read(*arguments)

        monkeypatch.setattr(data_folder, "open_archive", after_its_restore)
        made = await asyncio.to_thread(asyncio.run, back_up(data_dir, None, None, tmp_path / "b", with_key=True))
    assert (made.lacking, made.counts["archives"], made.counts["sessions"]) == ([], 0, before.counts["sessions"] + 1)


async def test_a_lost_archive_is_named_and_the_rest_is_saved(cli, data_dir, held):
    next((data_dir / "archives").iterdir()).write_bytes(b"rot")
    assert held["archive"] in await cli.refused("backup", "b", "--without-key")
    assert "is whole" in await cli.ok("restore", "b", "--check")


async def test_a_killed_command_leaves_no_unfinished_folder(cli, data_dir):
    async def has_begun():
        return list(cli.folder.glob(f"{PREFIX}*/copy/stellwerk.db"))

    async def is_gone():
        return not list(cli.folder.glob(f"{PREFIX}*"))

    archive = next((data_dir / "archives").iterdir())
    archive.unlink()
    os.mkfifo(archive)  # The backup waits here, with the database copied.
    process = await cli.start("backup", "b", "--without-key")
    await until(has_begun)
    process.kill()
    await process.communicate(b"")
    await until(is_gone)


def test_what_a_power_cut_has_left_goes_with_the_next_command_and_a_folder_in_use_stays(tmp_path):
    (tmp_path / f"{PREFIX}old/copy").mkdir(parents=True)
    with scratch(tmp_path) as first:
        (first / "copy").mkdir()
        with scratch(tmp_path) as second:
            assert set(tmp_path.iterdir()) == {first, second}
    assert list(tmp_path.iterdir()) == []
