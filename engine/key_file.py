"""Finding the encryption key at the start, and making sure that it is the right one."""

import base64
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from sqlalchemy import Connection, select

from engine.errors import StartError
from engine.store import Store, upsert
from engine.tables.config import installation
from engine.vault import KEY_FILE, Vault


async def open_vault(store: Store, key: str | None, data_dir: Path) -> Vault:
    """Use the given key or the key file, which only a store without secrets may create."""
    check = await store.read(_key_check)
    path = data_dir / KEY_FILE
    if key:
        vault = Vault(key)
    elif store.shared:
        raise StartError("PostgreSQL needs STELLWERK_ENCRYPTION_KEY: 32 random bytes in URL-safe base64.")
    else:
        vault = Vault(_read_key_file(path, may_create=check is None), str(path))
    try:
        vault.unseal(check or await store.write(_set_key_check, vault.seal({}, "key_check")), "key_check")
    except InvalidTag:
        source = "STELLWERK_ENCRYPTION_KEY" if key else path
        raise StartError(f"{source} is not the encryption key that this database was set up with.") from None
    return vault


def _read_key_file(path: Path, *, may_create: bool) -> str:
    try:
        if not path.exists():
            if not may_create:
                raise StartError(
                    f"The encryption key {path} is missing, and the stored secrets need it. "
                    "Restore the file, or set STELLWERK_ENCRYPTION_KEY."
                )
            _create_key_file(path)
        return path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise StartError(f"The encryption key {path} cannot be used: {error.strerror}.") from None


def _create_key_file(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(base64.urlsafe_b64encode(os.urandom(32)) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    draft.rename(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def _key_check(conn: Connection) -> bytes | None:
    check: bytes | None = conn.scalar(select(installation.c.value).where(installation.c.name == "key_check"))
    return check


def _set_key_check(conn: Connection, check: bytes) -> bytes:
    conn.execute(upsert(conn, installation).values(name="key_check", value=check).on_conflict_do_nothing())
    return _key_check(conn) or check
