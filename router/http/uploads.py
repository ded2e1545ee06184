"""Files that come with a message over HTTP, and serving them again."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Self
from urllib.parse import quote

from pydantic import ConfigDict, Field, model_validator
from starlette.responses import Response
from yarl import URL

from engine.agents import MOST_ATTACHMENT_BYTES, Limits
from engine.base.config import Config
from engine.engine import Engine
from engine.errors import Invalid, NotFound
from engine.messages import Attachment
from engine.sessions import Session
from engine.store import Spool, file_pieces, files
from engine.turns import NOT_FETCHED_YET, OVER_QUOTA
from router.http.bodies import SpooledResponse
from router.http.endpoints import Call

LARGEST_UPLOAD = MOST_ATTACHMENT_BYTES
LARGEST_MESSAGE_BODY = LARGEST_UPLOAD * 4 // 3 + 2_000_000
"""Holds one attachment of the largest size in base64. More of them are uploaded first."""

_SHOWN_INLINE = ("image/png", "image/jpeg", "image/gif", "image/webp")


class UploadQuery(Config):
    name: str = Field("file", max_length=1000)


class NewAttachment(Config):
    """One of `id`, `data` and `url`."""

    model_config = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")

    id: str | None = Field(None, max_length=100)
    """Of an upload."""
    data: bytes | None = None
    """The content in base64."""
    url: str | None = Field(None, max_length=4000)
    """A public HTTPS address, fetched once the message is stored."""
    name: str | None = Field(None, max_length=1000)
    media_type: str | None = Field(None, max_length=200)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.id, self.data, self.url].count(None) != 2:
            raise ValueError("give exactly one of id, data and url")
        return self


async def store(
    engine: Engine,
    uploader: str,
    name: str,
    media_type: str | None,
    spool: Spool,
    quota: int = 40 * LARGEST_UPLOAD,
) -> Attachment:
    """Keep a file for an hour, for a message of the same `uploader`, whose unsent ones may have `quota` bytes."""
    if not spool.size:
        raise _empty()
    return await files.upload(engine.store, uploader, name, media_type, spool, quota)


def _empty() -> Invalid:
    return Invalid("invalid_request", "The file is empty.")


async def _of_data(call: Call, uploader: str, given: NewAttachment, *, is_small: bool) -> Attachment:
    """Small content is stored with its message. Any other is stored first, as an upload that ends with the call."""
    name = given.name or "file"
    if not given.data:
        raise _empty()
    if is_small:
        return files.inline(name, given.media_type, given.data, uploader)
    with closing(Spool(call.engine.spools, call.sender)) as spool:
        await spool.write(given.data)
        upload = await files.upload(call.engine.store, uploader, name, given.media_type, spool, math.inf)
    assert upload.id
    call.uploads.append(upload.id)
    return upload


async def resolve(call: Call, uploader: str, given: Sequence[NewAttachment]) -> tuple[Attachment, ...]:
    engine, is_small = call.engine, sum(len(each.data or b"") for each in given) <= file_pieces.PIECE_BYTES
    found = []
    for each in given:
        if each.id is not None:
            found.append(await engine.store.read(files.uploaded, uploader, each.id))
        elif each.url is not None:
            engine.guard.check(each.url, trusted=False)
            name = each.name or URL(each.url).name
            found.append(Attachment(name, files.media_type_of(name, each.media_type), source=each.url))
        else:
            found.append(await _of_data(call, uploader, each, is_small=is_small))
    return tuple(found)


async def serve(call: Call, session: Session, file_id: str) -> Response:
    """A file that a platform still holds is fetched first. Somebody has asked for it, so no quota applies."""
    engine = call.engine
    file = (await engine.store.read(files.of_session, session.id, [file_id])).get(file_id)
    wanted = not file or file.problem in (NOT_FETCHED_YET, OVER_QUOTA)
    if wanted and (attachment := await engine.store.read(files.announced, session.id, file_id)):
        file = await engine.downloads.fetch(session, attachment, Limits().attachment_bytes, counted=False)
    if not file:
        raise _not_there(file)
    async with engine.spools.in_memory(file.size, "serving"):
        return await _spooled(call, file, await engine.store.read(file_pieces.read, file.id))


async def serve_archived(call: Call, session_id: str, file_id: str) -> Response:
    async with call.engine.spools.in_memory(LARGEST_UPLOAD, "serving"):  # Its size is known only once it is read.
        return await _spooled(call, *await call.engine.archiver.file(session_id, file_id))


async def _spooled(call: Call, file: files.File | None, content: bytes | None) -> Response:
    if not file or content is None:
        raise _not_there(file)
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(closing(Spool(call.engine.spools, call.sender)))
        await spool.write(content)
        on_failure.pop_all()
    return SpooledResponse(spool, _headers(file))


def _not_there(file: files.File | None) -> NotFound:
    return NotFound("not_found", f"The file is not there: {file.problem}." if file else "There is no such file.")


def _headers(file: files.File) -> dict[str, str]:
    """Only plain images are shown in the browser; nothing in a file can run there."""
    inline = file.media_type in _SHOWN_INLINE or file.media_type.startswith("audio/")
    return {
        "Content-Type": file.media_type if inline else "application/octet-stream",
        "Content-Disposition": f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(file.name, safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
