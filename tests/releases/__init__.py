"""A data folder from each release, which every later one must open whole.

`python -m tests.releases` writes this version's. Once a version is released, its files never change.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import zstandard

FOLDER = Path(__file__).parent


def versions():
    """Oldest first."""
    found = (path.stem for path in FOLDER.glob("*.json"))
    return sorted(found, key=lambda version: [int(part) for part in version.split(".")])


def packed(version):
    return FOLDER / f"{version}.tar.zst"


def unpack(version, data_dir):
    with zstandard.open(packed(version)) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        tar.extractall(data_dir, filter="data")
    with closing(sqlite3.connect(data_dir / "stellwerk.db")) as conn, conn:
        conn.execute("UPDATE outbox SET due_at = 0")  # This machine's clock may be behind the writer's.
        conn.execute("UPDATE account_tokens SET expires_at = NULL")  # Or years ahead of it.


def held(version):
    """The tokens and ids that its users were given."""
    return json.loads((FOLDER / f"{version}.json").read_text())
