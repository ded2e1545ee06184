"""Finding the encryption key at the start, and making sure that it is the right one."""

import base64
import os
import secrets
from pathlib import Path

from cryptography.exceptions import InvalidTag
from sqlalchemy import Connection, select

from engine.base import disk
from engine.errors import StartError
from engine.store.interface import Store, upsert
from engine.store.tables.config import installation
from engine.store.vault import KEY_FILE, Vault

KEY_CHECK = "key_check"
"""The row of `installation` that only the right key opens. It holds the lasting secret."""

NEXT_KEY_FILE = f"{KEY_FILE}.next"
"""A rotation's new key, from before the commit until it has taken the old one's place."""


async def open_vault(store: Store, key: str | None, data_dir: Path) -> Vault:
    """Use the given key or the key file, which only a store without secrets may create."""
    check, path = await store.read(key_check), data_dir / KEY_FILE
    if not key and store.shared:
        raise StartError("PostgreSQL needs STELLWERK_ENCRYPTION_KEY: 32 random bytes in URL-safe base64.")
    try:
        if check is None:
            if not (key or path.exists()):
                write_key_file(path, new_key())
            first = Vault(key) if key else Vault(read_key_file(path), str(path))
            lasting = {"lasting_secret": secrets.token_hex(32)}
            check = await store.write(_set_key_check, first.seal(lasting, KEY_CHECK))
        key, file = find_key(check, key, data_dir)
        if file and file != path:
            disk.put_in_place(file, path)
    except OSError as error:
        raise StartError(f"The encryption key {path} cannot be used: {error.strerror}.") from None
    vault = Vault(key)
    vault.lasting_secret = vault.unseal(check, KEY_CHECK).get("lasting_secret")
    return vault


def find_key(check: bytes, given: str | None, data_dir: Path) -> tuple[str, Path | None]:
    """The key that opens `check`, and its file unless it was given."""
    path, next_path = data_dir / KEY_FILE, data_dir / NEXT_KEY_FILE
    if given:
        if fits(check, given):
            return given, None
    elif next_path.exists() and fits(check, key := read_key_file(next_path), str(next_path)):
        return key, next_path
    elif fits(check, key := read_key_file(path), str(path)):
        return key, path
    source = "STELLWERK_ENCRYPTION_KEY" if given else path
    raise StartError(f"{source} is not the encryption key that this database was set up with.")


def fits(check: bytes, key: str, source: str = "STELLWERK_ENCRYPTION_KEY") -> bool:
    try:
        Vault(key, source).unseal(check, KEY_CHECK)
    except InvalidTag:
        return False
    return True


def key_check(conn: Connection) -> bytes | None:
    check: bytes | None = conn.scalar(select(installation.c.value).where(installation.c.name == KEY_CHECK))
    return check


def new_key() -> str:
    return base64.urlsafe_b64encode(os.urandom(32)).decode()


def read_key_file(path: Path) -> str:
    if not path.exists():
        raise StartError(
            f"The encryption key {path} is missing, and the stored secrets need it. "
            "Restore the file, or set STELLWERK_ENCRYPTION_KEY."
        )
    return path.read_text("utf-8-sig", "replace")


def write_key_file(path: Path, key: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    with disk.create_private(draft) as file:
        file.write(f"{key.strip()}\n".encode())
    disk.put_in_place(draft, path)


def _set_key_check(conn: Connection, check: bytes) -> bytes:
    conn.execute(upsert(conn, installation).values(name=KEY_CHECK, value=check).on_conflict_do_nothing())
    return key_check(conn) or check
