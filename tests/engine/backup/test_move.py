"""`stellwerk move`."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from engine.archives import parts
from engine.backup import backup, table_copy
from engine.backup.restoration import move
from engine.errors import StartError
from engine.store.tables import whole_schema
from tests.releases import shop
from tests.site import ENCRYPTION_KEY


@pytest.fixture
async def url(postgres):
    return await postgres.new_database()


def rows(database):
    with closing(sqlite3.connect(database)) as conn:
        found = {t.name: conn.execute(table_copy._select(t)).fetchall() for t in table_copy.tables()}
        found["counters"] = conn.execute("SELECT * FROM sqlite_sequence WHERE seq").fetchall()
        found["archive_files"] = conn.execute("SELECT * FROM archive_files").fetchall()
    return {name: sorted(some, key=repr) for name, some in found.items()}


async def test_everything_works_on_postgresql_without_the_data_folder(cli, data_dir, key, postgres, outside, held):
    url = await postgres.new_database(migrated=False)
    cli.env["STELLWERK_DATABASE_URL"] = url
    assert "data/encryption-key" in await cli.refused("move")
    cli.env["STELLWERK_ENCRYPTION_KEY"] = key
    assert "rows to PostgreSQL" in await cli.ok("move")
    shutil.rmtree(data_dir)
    await shop.check(outside, held, data_dir=data_dir, database_url=url, encryption_key=key)


async def test_each_row_and_counter_comes_back_the_same_in_a_backup(
    data_dir, key, url, tmp_path, outside, held, monkeypatch
):
    monkeypatch.setattr(parts, "PART_BYTES", 100)
    database = data_dir / "stellwerk.db"
    with closing(sqlite3.connect(database)) as conn, conn:
        conn.execute("UPDATE sqlite_sequence SET seq = seq + 100")
    await move(database, data_dir, url, key, replace=False)
    await backup.back_up(data_dir, url, key, tmp_path / "b", with_key=True)
    backup.unpack(tmp_path / "b", tmp_path / "back")
    assert rows(tmp_path / "back/stellwerk.db") == rows(database)
    assert set(whole_schema().tables) - set(rows(database)) == {"configuration", "archive_parts"}
    await shop.check(outside, held, data_dir=tmp_path / "back")


async def test_a_move_that_fails_leaves_nothing_and_can_be_repeated(data_dir, key, url):
    database, archive = data_dir / "stellwerk.db", next((data_dir / "archives").iterdir())
    with pytest.raises(StartError, match="is not the key of"):
        await move(database, data_dir, url, ENCRYPTION_KEY, replace=False)
    away = archive.rename(data_dir / "away")
    with pytest.raises(StartError, match="is missing or damaged"):
        await move(database, data_dir, url, key, replace=False)
    away.rename(archive)
    assert await move(database, data_dir, url, key, replace=False)
    with pytest.raises(StartError, match="holds data already"):
        await move(database, data_dir, url, key, replace=False)


async def test_it_is_refused_while_the_old_server_runs(site, settings, url):
    key = (settings["data_dir"] / "encryption-key").read_text()
    with pytest.raises(StartError, match="Another Stellwerk process"):
        await move(settings["data_dir"] / "stellwerk.db", settings["data_dir"], url, key, replace=False)
