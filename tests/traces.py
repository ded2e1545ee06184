"""Looks for a text in all that an installation stores. It knows no table or file by name, so it covers new ones."""

import asyncio
import re
from contextlib import suppress

import zstandard
from sqlalchemy import inspect, text

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def holds(data, marker):
    """In any case, since indexes fold it, and inside any zstd frame, wherever that begins."""
    if marker.lower().encode() in data.lower():
        return True
    for frame in re.finditer(re.escape(ZSTD_MAGIC), data):
        with suppress(zstandard.ZstdError):
            if holds(zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :]), marker):
                return True
    return False


def _tables(conn, marker):
    def as_bytes(value):
        return bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()

    return {
        table
        for table in inspect(conn).get_table_names()
        if any(
            holds(as_bytes(value), marker) for row in conn.execute(text(f'SELECT * FROM "{table}"')) for value in row
        )
    }


async def traces(site, marker):
    """The names of the tables and files that hold it. SQLite's file is read raw, with its free pages and its log."""
    files = [path for path in site.settings["data_dir"].rglob("*") if path.is_file()]
    return await site.app.engine.store.read(_tables, marker) | {p.name for p in files if await _in_file(p, marker)}


async def _in_file(path, marker):
    """Another process reads it: closing a descriptor in this one would drop SQLite's locks."""
    reader = await asyncio.create_subprocess_exec("cat", path, stdout=asyncio.subprocess.PIPE)
    return holds((await reader.communicate())[0], marker)
