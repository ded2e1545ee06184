"""An archive's content beside SQLite: a file in the data folder."""

import shutil
from pathlib import Path
from typing import IO

from engine.archives import format
from engine.base import disk

NAME = "archives"


def path(data_dir: Path, archive_id: str) -> Path:
    return data_dir / NAME / f"{archive_id}{format.SUFFIX}"


def save(data_dir: Path, archive_id: str, content: IO[bytes], checksum: str) -> None:
    """The file is on the disk, and has been read back, when this returns."""
    target = path(data_dir, archive_id)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # A download may still be reading a former archive of this session.
    content.seek(0)
    with disk.create_private(target) as file:
        shutil.copyfileobj(content, file)
    for each in (target, target.parent, data_dir):
        disk.sync(each)
    with target.open("rb") as written:
        format.verify(disk.checksum(written), checksum)
