"""The stored form: one JSON document in one Zstandard frame, with a line for each row so that it can be streamed.

    {"format":"stellwerk-archive","version":1,"rows":[
    {"table":"sessions","row":{"id":"ses_1", ...}},
    {"table":"messages","row":{...}}
    ]}

A row has the columns of its table by name. JSON stands in place, and binary data is base64.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import msgspec
from msgspec import Raw, Struct

from engine.errors import Conflict, TooLarge
from engine.store.threads import in_thread

NAME = "stellwerk-archive"
VERSION = 1
SUFFIX = ".json.zst"
LARGEST = 500_000_000
"""The most bytes in an archive. A restore is one transaction, and on SQLite all other writes wait for it."""

_END = b"]}"
_MUCH = 1 << 20
"""Packing so many bytes would hold up other work."""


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


def verify(found: str, checksum: str) -> None:
    if found != checksum:
        raise damaged("it differs from what was written")


def write(lines: Iterable[dict[str, Any]], into: IO[bytes]) -> None:
    import zstandard

    separator = b"\n"
    with zstandard.ZstdCompressor(write_checksum=True).stream_writer(into, closefd=False) as out:
        out.write(b'{"format":"%b","version":%d,"rows":[' % (NAME.encode(), VERSION))
        for text in map(msgspec.json.encode, lines):
            out.write(separator)
            if len(text) > _MUCH:
                in_thread(out.write, text)
            else:
                out.write(text)
            del text  # This row may hold an attachment, and so may the next.
            separator = b",\n"
            if into.tell() > LARGEST:
                raise too_large()
        out.write(b"\n" + _END + b"\n")


def read(content: IO[bytes]) -> Iterator[Line]:
    """The rows, in today's version."""
    import zstandard

    decode = msgspec.json.Decoder(Line).decode
    content.seek(0)
    try:
        unpacked = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(content, closefd=False), _MUCH)
        version = _version(unpacked.readline())
        while some := in_thread(unpacked.readlines, _MUCH):
            for text in some:
                if text.startswith(_END):
                    unpacked.read()  # The checksum comes last.
                    return
                without_comma = memoryview(text)[: text.rfind(b"}") + 1]
                if line := _upgraded(decode(without_comma), version):
                    yield line
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeDecodeError):
        raise damaged("it cannot be unpacked") from None
    raise damaged("its end is missing")


def _version(first_line: bytes) -> int:
    head = msgspec.json.decode(first_line + _END, type=_Head)
    if head.format != NAME:
        raise damaged("it is another kind of file")
    if head.version > VERSION:
        raise Conflict("archive_too_new", "A later release wrote this archive. Upgrade Stellwerk to open it.")
    return head.version


def _upgraded(line: Line | None, version: int) -> Line | None:
    for former in range(version, VERSION):
        line = line and UPGRADES[former](line)
    return line
