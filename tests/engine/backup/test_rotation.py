"""`stellwerk rotate-key`."""

import os
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from sqlalchemy import LargeBinary

from engine.backup.restoration import move
from engine.backup.rotation import SEALED, rotate
from engine.errors import StartError
from engine.store import open_store
from engine.store.key_file import new_key
from engine.store.tables import whole_schema
from engine.store.vault import Vault
from tests.releases import shop
from tests.site import ENCRYPTION_KEY

NOT_SEALED = {"archive_parts.content", "file_pieces.content", "knowledge_packs.content", "knowledge_vectors.vector"}


def test_each_binary_column_is_known_to_be_sealed_or_not():
    binary = {str(c) for table in whole_schema().tables.values() for c in table.c if isinstance(c.type, LargeBinary)}
    assert binary - NOT_SEALED == set(map(str, SEALED))


async def test_all_that_users_hold_goes_on_working_and_the_old_key_opens_nothing(cli, data_dir, key, outside, held):
    with closing(sqlite3.connect(data_dir / "stellwerk.db")) as conn:
        sealed = [row[0] for row in conn.execute("SELECT secrets FROM resources UNION SELECT secrets FROM api_keys")]
    assert "The owner's token has changed" in await cli.ok("rotate-key")
    stored = b"".join(path.read_bytes() for path in data_dir.iterdir() if path.is_file())
    assert [each for each in (*sealed, key.encode()) if each in stored] == []
    with pytest.raises(StartError, match="is not the encryption key"):
        await shop.check(outside, held, data_dir=data_dir, encryption_key=key)
    await shop.check(outside, held, data_dir=data_dir)


async def test_on_postgresql_the_operator_gives_the_key_and_may_repeat_it(data_dir, key, postgres, outside, held):
    url, new = await postgres.new_database(), new_key()
    await move(data_dir / "stellwerk.db", data_dir, url, key, replace=False)
    with pytest.raises(StartError, match="STELLWERK_NEW_ENCRYPTION_KEY"):
        await rotate(data_dir, url, key, None)
    with pytest.raises(StartError, match="is not the encryption key"):
        await rotate(data_dir, url, ENCRYPTION_KEY, new)
    replica = await open_store(data_dir, url)
    with pytest.raises(StartError, match="Stop all of them first"):
        await rotate(data_dir, url, key, new)
    await replica.leave()
    await replica.close()
    assert (await rotate(data_dir, url, key, new)).unreadable == []
    assert await rotate(data_dir, url, key, new) is None
    await shop.check(outside, held, data_dir=data_dir, database_url=url, encryption_key=new)


class PowerCut(Exception):
    pass


STEPS = {
    "writing the new key": (os, "fsync", 1),
    "before the transaction": (os, "fsync", 2),
    "inside the transaction": (Vault, "seal", 3),
    "after the commit": (os, "fsync", 3),
    "after the rename": (os, "fsync", 4),
}


@pytest.mark.parametrize("step", STEPS)
async def test_it_can_be_cut_off_at_each_step(step, data_dir, key, outside, held, monkeypatch):
    owner, name, last = STEPS[step]
    real, calls = getattr(owner, name), count(1)

    def until_the_cut(*arguments):
        if next(calls) == last:
            raise PowerCut
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(owner, name, until_the_cut)
        await rotate(data_dir, None, None, None)
    await shop.check(outside, held, data_dir=data_dir)
    assert ((data_dir / "encryption-key").read_text().strip() != key) == step.startswith("after")
    assert (await rotate(data_dir, None, None, None)).unreadable == []
    assert [path.name for path in data_dir.glob("encryption-key*")] == ["encryption-key"]


async def test_an_altered_row_is_named_and_stops_nothing(data_dir):
    with closing(sqlite3.connect(data_dir / "stellwerk.db")) as conn, conn:
        conn.execute("UPDATE resources SET url = 'https://elsewhere.example' WHERE name = 'main'")
    assert (await rotate(data_dir, None, None, None)).unreadable == ["profile main"]
