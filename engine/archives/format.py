"""The stored form: one JSON document in one Zstandard frame, with a line for each row so that it can be streamed.

    {"format":"stellwerk-archive","version":1,"rows":[
    {"table":"sessions","row":{"id":"ses_1", ...}},
    {"table":"messages","row":{...}}
    ]}

A row has the columns of its table by name. JSON stands in place, and binary data is base64.
"""

import asyncio
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct
from sqlalchemy.util.concurrency import await_, in_greenlet

from engine.errors import Conflict, TooLarge

NAME = "stellwerk-archive"
VERSION = 1
LARGEST = 500_000_000
"""In bytes. An archive is held in memory while it is written or read."""

_END = b"]}"
_MUCH = 1 << 20
"""Packing so many bytes would hold up other work."""

T = TypeVar("T")


class Line(Struct):
    table: str
    row: dict[str, Raw]
    link: str | None = None
    """If set, `row` is only the key of a row that stayed in the database. This column of it named the session."""


UPGRADES: dict[int, Callable[[Line], Line | None]] = {}
"""From each former version to the next. A migration that renames, drops or reshapes what archives hold needs one."""


class _Head(Struct):
    format: str
    version: int


def damaged(why: str) -> Conflict:
    return Conflict("archive_damaged", f"The archive is damaged: {why}. It was left as it is.")


def too_large() -> TooLarge:
    return TooLarge("archive_too_large", f"An archive may have {LARGEST // 10**6} MB. Nothing was changed.")


def write(lines: Iterable[dict[str, Any]]) -> bytes:
    import zstandard

    packed, separator = io.BytesIO(), b"\n"
    with zstandard.ZstdCompressor(write_checksum=True).stream_writer(packed, closefd=False) as out:
        out.write(b'{"format":"%b","version":%d,"rows":[' % (NAME.encode(), VERSION))
        for line in lines:
            out.write(separator)
            if len(text := msgspec.json.encode(line)) > _MUCH:
                _aside(out.write, text)
            else:
                out.write(text)
            del text
            separator = b",\n"
            if packed.tell() > LARGEST:
                raise too_large()
        out.write(b"\n" + _END + b"\n")
    return packed.getvalue()


def read(packed: bytes) -> Iterator[Line]:
    """The rows, in today's version."""
    import zstandard

    decode = msgspec.json.Decoder(Line).decode
    try:
        lines = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(packed), 1 << 16)
        head = msgspec.json.decode(lines.readline() + _END, type=_Head)
        if head.format != NAME:
            raise damaged("it is another kind of file")
        if head.version > VERSION:
            raise Conflict("archive_too_new", "A later release wrote this archive. Upgrade Stellwerk to open it.")
        for text in chain.from_iterable(iter(lambda: _aside(lines.readlines, _MUCH), [])):
            if text.startswith(_END):
                lines.read()  # The checksum comes last.
                return
            line: Line | None = decode(memoryview(text)[: text.rfind(b"}") + 1])
            for version in range(head.version, VERSION):
                line = line and UPGRADES[version](line)
            if line:
                yield line
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeDecodeError):
        raise damaged("it cannot be unpacked") from None
    raise damaged("its end is missing")


def _aside(work: Callable[[Any], T], argument: Any) -> T:
    """On PostgreSQL a transaction runs on the event loop, so its heavy work goes to a thread."""
    return await_(asyncio.to_thread(work, argument)) if in_greenlet() else work(argument)
