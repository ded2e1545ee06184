"""A backup is a data folder as a `.tar.zst`, whichever store it came from. So later releases can migrate it."""

import re
import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import zstandard

from engine.archives import folder as archive_folder
from engine.backup import data_folder, table_copy
from engine.backup.data_folder import ARCHIVES, BadArchive
from engine.backup.scratch import scratch
from engine.base import disk
from engine.errors import StartError
from engine.store import DATABASE_FILE, KEY_FILE, key_file, locate

TRIES = 5

_MEMBER = re.compile(rf"{re.escape(DATABASE_FILE)}|{KEY_FILE}|{ARCHIVES}/\w+\.json\.zst")


@dataclass
class Contents:
    counts: dict[str, int]
    has_key: bool
    lacking: list[str] = field(default_factory=list)
    """The archives whose files were missing or damaged in the data folder."""


async def back_up(data_dir: Path, url: str | None, given_key: str | None, path: Path, *, with_key: bool) -> Contents:
    """The server may be running. `path` appears only when the backup has been read back whole."""
    with scratch(path.absolute().parent) as folder:
        copy, draft, lacking = folder / "copy", folder / "backup", []
        (copy / ARCHIVES).mkdir(parents=True)
        if isinstance(place := locate(data_dir, url), Path):
            lacking = _copy_data_folder(place, data_dir, copy)
        else:
            await table_copy.to_data_folder(place, copy)
        key, _ = key_file.find_key(data_folder.key_check(copy / DATABASE_FILE), given_key, data_dir)
        if with_key:
            key_file.write_key_file(copy / KEY_FILE, key)
        pack(copy, draft)
        shutil.rmtree(copy)
        contents = unpack(draft, copy)
        disk.put_in_place(draft, path)
    return Contents(contents.counts, with_key, lacking)


def pack(data_dir: Path, path: Path) -> None:
    """The database comes last, so that a file that was cut off anywhere is known to be."""
    members = [*sorted(data_dir.glob(f"{ARCHIVES}/*")), *data_dir.glob(KEY_FILE), data_dir / DATABASE_FILE]
    with (
        disk.create_private(path) as file,
        zstandard.ZstdCompressor(write_checksum=True).stream_writer(file) as stream,
        tarfile.open(fileobj=stream, mode="w|") as tar,
    ):
        for member in members:
            info = tarfile.TarInfo(member.relative_to(data_dir).as_posix())
            info.size, info.mtime, info.mode = member.stat().st_size, int(member.stat().st_mtime), 0o600
            with member.open("rb") as content:
                tar.addfile(info, content)


def unpack(path: Path, data_dir: Path) -> Contents:
    """Into a new folder, with every check."""
    (data_dir / ARCHIVES).mkdir(mode=0o700, parents=True)
    damaged, database = f"{path} is not a backup of Stellwerk, or is damaged or cut off.", data_dir / DATABASE_FILE
    try:
        with path.open("rb") as file, zstandard.ZstdDecompressor().stream_reader(file) as stream:
            with tarfile.open(fileobj=stream, mode="r|") as tar:
                for member in tar:
                    if not (
                        member.isfile() and _MEMBER.fullmatch(member.name) and (content := tar.extractfile(member))
                    ):
                        raise StartError(damaged)
                    with disk.create_private(data_dir / member.name) as written:
                        shutil.copyfileobj(content, written)
            while stream.read(65536):  # The checksum is compared at the very end.
                pass
    except (zstandard.ZstdError, tarfile.TarError):
        raise StartError(damaged) from None
    if not database.exists():
        raise StartError(damaged)
    data_folder.verify(database)
    for session_id, checksum in data_folder.archive_checksums(database).items():
        data_folder.open_archive(data_dir, session_id, checksum).close()
    with closing(data_folder.read_only(database)) as conn:
        counted = ("agents", "sessions", "messages", ARCHIVES)
        counts = {name: conn.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in counted}
    return Contents(counts, (data_dir / KEY_FILE).exists())


def _copy_data_folder(database: Path, data_dir: Path, copy: Path) -> list[str]:
    """An archive's file may go after the database was copied. One that is bad twice in a row is really lost."""
    bad_before: dict[str, str] = {}
    for _ in range(TRIES):
        (copy / DATABASE_FILE).unlink(missing_ok=True)
        shutil.rmtree(copy / ARCHIVES)
        (copy / ARCHIVES).mkdir()
        with closing(data_folder.read_only(database)) as conn:
            conn.execute("VACUUM INTO ?", [str(copy / DATABASE_FILE)])
        bad = {}
        for session_id, checksum in data_folder.archive_checksums(copy / DATABASE_FILE).items():
            try:
                with (
                    data_folder.open_archive(data_dir, session_id, checksum) as content,
                    disk.create_private(archive_folder.path(copy, session_id)) as copied,
                ):
                    shutil.copyfileobj(content, copied)
            except BadArchive:
                bad[session_id] = checksum
        if bad.items() <= bad_before.items():
            with closing(sqlite3.connect(copy / DATABASE_FILE)) as conn, conn:
                conn.execute("PRAGMA foreign_keys=ON")
                conn.executemany("DELETE FROM archives WHERE id = ?", [[session_id] for session_id in bad])
            return list(bad)
        bad_before = bad
    raise StartError("Archives were restored or deleted during each try. Make the backup when that is over.")
