"""What a restore takes over from the data that it replaces: revocations, erasures, deliveries and actions.

It works on the unpacked backup, so that nothing revoked or erased ever reaches the store. The replaced data is only
read. Any release may have written it, so a query of it names the first release's columns, or looks for its table.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, create_engine, inspect, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.pool import NullPool

from engine.backup import data_folder
from engine.backup.carry_over import access, actions, deliveries, erased, history, unlinked
from engine.backup.carry_over.comparison import Comparison, Findings
from engine.errors import StartError
from engine.store import DATABASE_FILE, Vault, key_file
from engine.store.postgres import reach
from engine.store.tables.accounts import audit_log

NOT_REPEATED = (
    "Nothing that happened after the backup could be repeated, because {why}. Revoked keys, tokens and links work "
    "again, removed accounts and old passwords are back, and so are erased contacts and deleted sessions, chats and "
    "archives. Unlinked identities are linked again. Repeat these by hand. Undelivered messages may have been sent "
    "already."
)
NO_DATA = "there was no data to replace"


async def compare(replaced: Path | str | None, unpacked: Path, keys: list[str]) -> Findings:
    """Changes the unpacked database. `keys` begins with its key, and the others may open the replaced data."""
    work = partial(_compare, unpacked=unpacked, keys=keys)
    if not replaced:
        return _nothing(NO_DATA)
    try:
        return await _on_postgres(replaced, work) if isinstance(replaced, str) else _on_sqlite(replaced, work)
    except DBAPIError as error:
        if isinstance(replaced, str) and error.connection_invalidated:
            raise StartError("PostgreSQL has broken off. Nothing was changed.") from None
        return _nothing(f"the replaced data cannot be read ({str(error.orig).splitlines()[0]})")


def _on_sqlite(database: Path, work: Callable[[Connection], Findings]) -> Findings:
    reader = create_engine("sqlite://", creator=lambda: data_folder.read_only(database), poolclass=NullPool)
    with reader.connect() as conn:
        return work(conn)


async def _on_postgres(url: str, work: Callable[[Connection], Findings]) -> Findings:
    reader = create_async_engine("postgresql+asyncpg://", async_creator=lambda: reach(url), poolclass=NullPool)
    async with reader.connect() as conn:
        return await conn.run_sync(work)


def _compare(replaced: Connection, unpacked: Path, keys: list[str]) -> Findings:
    if not (inspect(replaced).has_table("installation") and (check := key_file.key_check(replaced))):
        return _nothing(NO_DATA)
    writer = create_engine("sqlite://", creator=lambda: _open(unpacked / DATABASE_FILE), poolclass=NullPool)
    with writer.begin() as restored:
        if check != key_file.key_check(restored) and _first_record(replaced) != _first_record(restored):
            return _nothing("the replaced data is that of another installation")
        old_vault = next((Vault(key) for key in keys if _fits(check, key)), None)
        both = Comparison(restored, replaced, Vault(keys[0]), old_vault)
        later = history.merge_audit_log(both)
        history.merge_erasures(both)
        access.revoke(both, later)
        unlinked.find(both, later)
        erased.note_audited(both, later)
        erased.keep_retention(both, later)
        actions.find(both)
        deliveries.settle(both)
        return both.findings


def _open(database: Path) -> sqlite3.Connection:
    raw = sqlite3.connect(database)
    raw.executescript("PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
    return raw


def _first_record(conn: Connection) -> object:
    """The audit log's first record, which identifies an installation even after its key was rotated."""
    first = select(audit_log.c.created_at, audit_log.c.target).order_by(audit_log.c.number).limit(1)
    return tuple(conn.execute(first).first() or [object()])


def _fits(check: bytes, key: str) -> bool:
    with suppress(StartError):  # The key file may be what was damaged.
        return key_file.fits(check, key)
    return False


def _nothing(why: str) -> Findings:
    return Findings(compared=False, warnings=[NOT_REPEATED.format(why=why)])
