"""Copies every table between SQLite and PostgreSQL, value by value as it is stored.

Each database builds its own full-text indexes from the rows, by a trigger or a generated column.
"""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import asyncpg
from sqlalchemy import Boolean, Table

from engine.archives import folder, parts
from engine.backup import data_folder
from engine.base import disk
from engine.errors import StartError
from engine.store import DATABASE_FILE, open_store
from engine.store.migrate import revisions
from engine.store.postgres import reach
from engine.store.presence import PRESENCE
from engine.store.tables import whole_schema
from engine.store.tables.archives import archive_files, archive_parts
from engine.store.tables.config import installation
from engine.store.tables.replicas import configuration

STILL_SERVING = "A Stellwerk process is using the PostgreSQL database. Stop all of them first."
ROWS_AT_ONCE = 1000
FILES_AT_ONCE = 4

# On PostgreSQL a message can be indexed after one with a higher number. The index goes on from its highest.
_FORGET_INDEX_AFTER_A_GAP = """
    DELETE FROM message_words
    WHERE number > (SELECT min(number) FROM messages WHERE number NOT IN (SELECT number FROM message_words))
"""


def tables() -> list[Table]:
    """The tables to copy, parents first.

    Those left out describe one database's own state, or its way of keeping archives.
    """
    left_out = (configuration, archive_files, archive_parts)
    return [table for table in whole_schema().sorted_tables if table not in left_out]


async def to_postgres(database: Path, data_dir: Path, url: str, *, replace: bool = False) -> int:
    """Copy all or nothing, with the archives' files. Gives the number of rows."""
    await (await open_store(data_dir, url)).close()
    with closing(data_folder.read_only(database)) as source:
        async with _connected(url) as target:
            async with target.transaction():
                await _clear(target, replace)
                rows = sum([await _push(source, target, table) for table in tables()])
                await target.copy_records_to_table(archive_parts.name, records=_archive_parts(database, data_dir))
            await target.execute(f"ANALYZE {_listed(tables())}")
    return rows


async def to_data_folder(url: str, data_dir: Path) -> None:
    """Copy one moment of a database that may be in use, into a folder that holds only an empty one for archives."""
    await (await open_store(data_dir)).close()
    with closing(sqlite3.connect(data_dir / DATABASE_FILE)) as target, target:
        async with _connected(url) as source, source.transaction(isolation="repeatable_read", readonly=True):
            if not await source.fetchval("SELECT to_regclass('alembic_version')"):
                raise StartError("No server has run on the database of STELLWERK_DATABASE_URL yet.")
            if await source.fetchval("SELECT version_num FROM alembic_version") != revisions()[-1]:
                raise StartError("Another release of Stellwerk runs on this database. Make the backup with that one.")
            for table in tables():
                await _pull(source, target, table)
            await _pull_archives(source, target, data_dir)
        target.execute(_FORGET_INDEX_AFTER_A_GAP)


@asynccontextmanager
async def _connected(url: str) -> AsyncIterator[asyncpg.Connection]:
    conn = await reach(url)
    try:
        yield conn
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise StartError(f"PostgreSQL has refused or broken off: {str(error).partition(chr(10))[0]}") from None
    finally:
        conn.terminate()


async def _clear(target: asyncpg.Connection, replace: bool) -> None:
    await target.execute("SET LOCAL lock_timeout = '2s'")
    try:
        await target.execute(f"SELECT pg_advisory_xact_lock({PRESENCE})")
    except asyncpg.LockNotAvailableError:
        raise StartError(STILL_SERVING) from None
    for table in () if replace else tables():
        if table is not installation and await target.fetchval(f'SELECT true FROM "{table.name}" LIMIT 1'):
            raise StartError(
                f"The PostgreSQL database holds data already, in {table.name}. Give an empty one, or --replace."
            )
    await target.execute(f"TRUNCATE {_listed(whole_schema().sorted_tables)}")


async def _push(source: sqlite3.Connection, target: asyncpg.Connection, table: Table) -> int:
    name, counted = table.name, table.autoincrement_column
    try:
        await target.copy_records_to_table(name, records=_rows(source, table), columns=table.c.keys())
    except (OverflowError, TypeError) as error:
        raise StartError(f"A value in the table {name} does not fit PostgreSQL ({type(error).__name__}).") from None
    expected: int = source.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
    if (found := await target.fetchval(f'SELECT count(*) FROM "{name}"')) != expected:
        raise StartError(f"The table {name} has {expected:,} rows, but {found:,} arrived.")
    if counted is not None:  # Some tables must never give out the number of a deleted row again.
        ever = f'SELECT max("{counted.name}") AS n FROM "{name}" UNION SELECT seq FROM sqlite_sequence WHERE name = ?'
        if highest := source.execute(f"SELECT max(n) FROM ({ever})", [name]).fetchone()[0]:
            await target.execute("SELECT setval(pg_get_serial_sequence($1, $2), $3)", name, counted.name, highest)
    return expected


def _rows(source: sqlite3.Connection, table: Table) -> Iterator[list[Any]]:
    truths = [place for place, column in enumerate(table.c) if isinstance(column.type, Boolean)]
    for row in map(list, source.execute(_select(table))):
        for place in truths:
            row[place] = None if row[place] is None else bool(row[place])
        yield row


def _archive_parts(database: Path, data_dir: Path) -> Iterator[tuple[str, int, bytes]]:
    for archive_id, checksum in data_folder.archive_checksums(database).items():
        with data_folder.open_archive(data_dir, archive_id, checksum) as file:
            for place, content in parts.cut(file):
                yield archive_id, place, content


async def _pull(source: asyncpg.Connection, target: sqlite3.Connection, table: Table) -> None:
    name, counted = table.name, table.autoincrement_column
    insert = f'INSERT INTO "{name}" ({_listed(table.c)}) VALUES ({", ".join("?" * len(table.c))})'
    cursor = await source.cursor(_select(table))
    while rows := await cursor.fetch(FILES_AT_ONCE if "content" in table.c else ROWS_AT_ONCE):
        target.executemany(insert, map(tuple, rows))
    if counted is not None and table.dialect_options["sqlite"]["autoincrement"]:
        last = "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, $2)::regclass)"
        target.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
        highest = await source.fetchval(last, name, counted.name)
        target.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [name, highest or 0])


async def _pull_archives(source: asyncpg.Connection, target: sqlite3.Connection, data_dir: Path) -> None:
    its_parts = "SELECT content FROM archive_parts WHERE archive_id = $1 ORDER BY place"
    for (archive_id,) in target.execute("SELECT id FROM archives").fetchall():
        with disk.create_private(folder.path(data_dir, archive_id)) as file:
            async for (content,) in source.cursor(its_parts, archive_id, prefetch=FILES_AT_ONCE):
                file.write(content)
    target.execute("INSERT INTO archive_files SELECT id FROM archives")  # Or an erasure would leave the files.


def _select(table: Table) -> str:
    return f'SELECT {_listed(table.c)} FROM "{table.name}"'


def _listed(named: Any) -> str:
    return ", ".join(f'"{each.name}"' for each in named)
