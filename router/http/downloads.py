"""Responses that a browser saves as a file."""

import os
from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from engine.archives import Archive, Archiver


async def archive_response(archiver: Archiver, archive: Archive) -> Response:
    return download(await archiver.content(archive.id), archive.file_name, "application/zstd")


def download(content: bytes | IO[bytes], name: str, media_type: str) -> Response:
    """A file is sent piece by piece, and then closed."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type=media_type)
    size = content.seek(0, os.SEEK_END)
    return StreamingResponse(_pieces(content, size), 200, {**headers, "Content-Length": str(size)}, media_type)


def _pieces(file: IO[bytes], size: int) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while file.tell() < size and (piece := file.read(2**20)):
            yield piece
