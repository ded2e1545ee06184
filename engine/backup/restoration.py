"""Filling a store: from a backup, or PostgreSQL from SQLite. No server may run on it meanwhile."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from engine.backup import backup, carry_over, data_folder, table_copy
from engine.backup.backup import Contents
from engine.backup.carry_over import actions, erased
from engine.backup.data_folder import ARCHIVES
from engine.backup.scratch import scratch
from engine.base import disk
from engine.errors import StartError, Unavailable
from engine.sessions import restore_pause
from engine.store import DATABASE_FILE, KEY_FILE, key_file, locate, open_store
from engine.store.key_file import NEXT_KEY_FILE
from engine.store.sqlite import claim


@dataclass
class Restored:
    contents: Contents
    aside: Path | None
    """The folder to which a replaced SQLite database has gone."""
    report: list[str]


async def restore(path: Path, data_dir: Path, url: str | None, given_key: str | None, *, replace: bool) -> Restored:
    place = locate(data_dir, url)
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with scratch(data_dir) as folder:
        contents = backup.unpack(path, folder)
        key = _key(folder, data_dir, given_key)
        if isinstance(place, str):
            _require_setting(given_key, f"the key in the backup, which `tar -xOf {path} {KEY_FILE}` prints")
            report = await _prepare(folder, place if replace else None, [key])
            await table_copy.to_postgres(folder / DATABASE_FILE, folder, place, replace=replace)
            return Restored(contents, None, report)
        lock = claim(place)
        try:
            if place.stat().st_size and not replace:
                raise StartError(f"{place} holds data already. With --replace it is set aside.")
            replaced = place if place.stat().st_size else _set_aside_last(place, data_dir)
            key_files = [
                at / name for at in (data_dir, (replaced or place).parent) for name in (KEY_FILE, NEXT_KEY_FILE)
            ]
            keys = [key, *(key_file.read_key_file(each) for each in key_files if each.exists())]
            report = await _prepare(folder, replaced, keys)
            aside = _set_aside(place, data_dir, key)
            if not given_key:
                key_file.write_key_file(data_dir / KEY_FILE, key)
            (data_dir / ARCHIVES).mkdir(mode=0o700, exist_ok=True)
            for file in (folder / ARCHIVES).iterdir():
                disk.put_in_place(file, data_dir / ARCHIVES / file.name)
            # The database comes last, through a rename on its own disk: the restore has happened once it is there.
            disk.put_in_place(Path(shutil.move(folder / DATABASE_FILE, f"{place}.new")), place)
        finally:
            lock.release()
    return Restored(contents, aside, report)


async def move(database: Path, data_dir: Path, url: str | None, given_key: str | None, *, replace: bool) -> int:
    """Gives the number of rows. The SQLite database stays as it is."""
    if not isinstance(target := locate(data_dir, url), str):
        raise StartError("Set STELLWERK_DATABASE_URL to the PostgreSQL database that is to take the data.")
    check = data_folder.key_check(database)
    _require_setting(given_key, f"the content of {data_dir / KEY_FILE}")
    if given_key and not key_file.fits(check, given_key):
        raise StartError(f"STELLWERK_ENCRYPTION_KEY is not the key of {database}. Its data keeps its key in the move.")
    # Opening migrates the database, and keeps a server out.
    source = await open_store(data_dir, f"sqlite:///{database}")
    try:
        return await table_copy.to_postgres(database, data_dir, target, replace=replace)
    finally:
        await source.close()


async def _prepare(unpacked: Path, replaced: Path | str | None, keys: list[str]) -> list[str]:
    """Migrate the backup, repeat in it what the replaced data tells, and pause its channels. Gives the report."""
    store = await open_store(unpacked)
    try:
        findings = await carry_over.compare(replaced, unpacked, keys)
        await erased.erase(store, unpacked, findings)
        await store.write(actions.settle, findings)
        return (await store.write(restore_pause.begin, findings.report())).report
    except Unavailable as error:
        raise StartError(f"{error.message} Nothing was changed.") from None
    finally:
        await store.close()


def _set_aside_last(database: Path, data_dir: Path) -> Path | None:
    """An interrupted restore may have set the data aside, and put nothing in its place."""
    return max(data_dir.glob(f"replaced-*/{database.name}"), key=lambda old: old.parent.stat().st_mtime, default=None)


def _key(unpacked: Path, data_dir: Path, given: str | None) -> str:
    """The key with which the server will start."""
    check, has_key = data_folder.key_check(unpacked / DATABASE_FILE), (unpacked / KEY_FILE).exists()
    try:
        return key_file.find_key(check, given, unpacked if has_key else data_dir)[0]
    except StartError:
        if has_key:
            raise StartError("STELLWERK_ENCRYPTION_KEY is not the key that is in the backup.") from None
        raise StartError(
            "The backup needs the encryption key from when it was made. "
            f"Give that as STELLWERK_ENCRYPTION_KEY or, for SQLite, put it into {data_dir / KEY_FILE}."
        ) from None


def _require_setting(given_key: str | None, value: str) -> None:
    if not given_key:
        raise StartError(f"PostgreSQL needs STELLWERK_ENCRYPTION_KEY. Set it to {value}.")


def _set_aside(database: Path, data_dir: Path, key: str) -> Path | None:
    """The old data folder stays whole, with its key, in a folder of its own."""
    keys = [path for path in (data_dir / KEY_FILE, data_dir / NEXT_KEY_FILE) if path.exists()]
    files = [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
    old = [path for path in (*files, data_dir / ARCHIVES) if path.exists() and path.stat().st_size]
    if not old and all(key_file.read_key_file(path).strip() == key.strip() for path in keys):
        return None
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("replaced-%Y-%m-%d-"), dir=data_dir))
    for path in keys:
        shutil.copy(path, aside)
    for path in old:
        shutil.move(path, aside)
    return aside
