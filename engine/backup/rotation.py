"""Changing the encryption key. One transaction seals everything anew, so the database always has exactly one key."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from sqlalchemy import Column, Connection, Row, func, select, update

from engine.backup.table_copy import STILL_SERVING
from engine.base import disk
from engine.errors import StartError
from engine.store import KEY_FILE, Vault, key_file, locate, open_store
from engine.store.key_file import KEY_CHECK, NEXT_KEY_FILE
from engine.store.presence import PRESENCE
from engine.store.tables.config import api_keys, installation, resources

NEW_KEY = "STELLWERK_NEW_ENCRYPTION_KEY"

SEALED: dict[Column[bytes], Callable[[Row[Any]], tuple[str, ...] | None]] = {
    installation.c.value: lambda row: (KEY_CHECK,) if row.name == KEY_CHECK else None,
    resources.c.secrets: lambda row: (row.kind, row.owner, row.name, row.url),
    api_keys.c.secrets: lambda row: ("key", row.id, row.webhook_url),
}
"""Each column that holds what the vault sealed, with a row's binding. A test holds this against the schema."""


@dataclass
class Rotated:
    rows: int
    unreadable: list[str]
    """What the old key did not open either. It is left as it was."""


async def rotate(data_dir: Path, url: str | None, given: str | None, new: str | None) -> Rotated | None:
    """Gives None if the database has the key `new` already. Where the key is a file, `new` may be left out."""
    if isinstance(place := locate(data_dir, url), Path) and not place.exists():
        raise StartError(f"There is no database at {place}.")
    if given and not new:  # A key that was only printed could be lost, and with it every secret.
        raise StartError(f"Make a new key, keep it in a safe place, and give it as {NEW_KEY}.")
    async with AsyncExitStack() as stack:
        store = await open_store(data_dir, url)
        stack.push_async_callback(store.close)
        if not (check := await store.read(key_file.key_check)):
            raise StartError("No server has run on this database yet, so it has no key.")
        new = new or key_file.new_key()
        is_done = key_file.fits(check, new, NEW_KEY)
        old = await key_file.open_vault(store, new if given and is_done else given, data_dir)
        if is_done:
            return None
        await store.leave()
        if not given:  # From the commit on, a start finds the key here and finishes the job.
            key_file.write_key_file(data_dir / NEXT_KEY_FILE, new)
        rotated = await store.configure(_seal_anew, old, Vault(new))
        if not given:
            disk.put_in_place(data_dir / NEXT_KEY_FILE, data_dir / KEY_FILE)
        await store.scrub()
        return rotated


def _seal_anew(conn: Connection, old: Vault, new: Vault) -> Rotated:
    if conn.dialect.name != "sqlite" and not conn.scalar(select(func.pg_try_advisory_xact_lock(PRESENCE))):
        raise StartError(STILL_SERVING)
    rotated = Rotated(0, [])
    for column, binding_of in SEALED.items():
        table = column.table
        for row in conn.execute(select(table).where(column.is_not(None))).all():
            if binding := binding_of(row):
                values = row._mapping
                try:
                    sealed = new.seal(old.unseal(values[column], *binding), *binding)
                except InvalidTag:
                    if table is installation:
                        raise StartError("The key has just been changed by another process.") from None
                    rotated.unreadable.append(" ".join(filter(None, binding[:-1])))
                    continue
                this_row = (key == values[key] for key in table.primary_key)
                conn.execute(update(table).where(*this_row).values({column: sealed}))
                rotated.rows += 1
    return rotated
