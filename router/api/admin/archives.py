"""The archives of the agents' sessions."""

import os
from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from pydantic import Field
from starlette.responses import Response, StreamingResponse

from engine.archives import Archive, catalogue
from engine.archives.catalogue import OF_AGENTS, Archives
from engine.archives.format import SUFFIX
from engine.base.config import Name
from engine.base.pages import Paged
from engine.errors import Conflict
from engine.privacy import erasure
from engine.sessions import Page, transcript
from engine.store.tables.archives import archives
from engine.store.tables.contacts import key_events
from router.accounts.members import Access
from router.api.admin.sessions import SessionView, agent_session
from router.api.services import Call
from router.http import uploads
from router.http.endpoints import Endpoints
from router.http.replies import PageQuery

endpoints = Endpoints()


class TitleQuery(Paged):
    q: str = Field("", max_length=200)
    """Words that must all be found."""


class ArchiveQuery(TitleQuery):
    agent: Name | None = None


@endpoints.get("/api/archives", Access.DESK)
async def list_archives(call: Call, query: ArchiveQuery) -> Archives:
    """Archived sessions, the latest begun first. A title is the contact's name and the start of the first message."""
    whose = archives.c.agent == query.agent if query.agent else OF_AGENTS
    return await call.engine.store.read(catalogue.find, whose, query.q, query.limit, query.before)


@endpoints.post("/api/sessions/{id}/archive", Access.EDIT)
async def archive_session(call: Call, id: str) -> Archive:
    """Write the session to an archive, then remove the live copy. A contact who writes again starts a new session.

    Refused during a turn, while the staff have the session or owe a follow-up, and while a message is being delivered.
    """
    await agent_session(call, id)
    await put_away(call, id)
    return await _archive(call, id)


@endpoints.post("/api/sessions/{id}/restore", Access.EDIT)
async def restore_session(call: Call, id: str) -> SessionView:
    """Bring an archived session back whole. If its contact has a newer one, it comes back closed."""
    await _archive(call, id)
    await call.engine.archiver.restore(id)
    return SessionView.of(await agent_session(call, id))


@endpoints.get("/api/sessions/{id}/archive", Access.DESK)
async def download_archive(call: Call, id: str) -> Response:
    """The archive as a `.json.zst` file."""
    return await archive_response(call, await _archive(call, id))


@endpoints.get("/api/sessions/{id}/archive/messages", Access.DESK)
async def list_archived_messages(call: Call, id: str, query: PageQuery) -> Page:
    """The latest page of an archived session, oldest first."""
    await _archive(call, id)
    return await call.engine.archiver.read(id, lambda conn: transcript.page(conn, id, query.limit, query.before))


@endpoints.get("/api/sessions/{id}/archive/files/{file_id}", Access.DESK)
async def get_archived_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of an archived session."""
    await _archive(call, id)
    return uploads.file_response(*await call.engine.archiver.file(id, file_id))


@endpoints.delete("/api/sessions/{id}/archive", Access.EDIT)
async def delete_archive(call: Call, id: str) -> None:
    """Delete an archived session for good, with the key events that were opened in it."""
    await _archive(call, id)
    await call.engine.store.write(erasure.delete_archive_on_request, id, await key_events_opened_in(call, id))
    await call.engine.eraser.scrub()


async def key_events_opened_in(call: Call, archive_id: str) -> list[str]:
    """Only the archive knows their ids. A damaged one names none, so that it holds nothing up."""
    try:
        return await call.engine.archiver.linked(archive_id, key_events)
    except Conflict:
        return []


async def put_away(call: Call, session_id: str) -> None:
    await call.engine.archiver.archive(session_id)
    call.engine.runner.forget(session_id)


async def archive_response(call: Call, archive: Archive) -> Response:
    return download(await call.engine.archiver.content(archive.id), archive.id + SUFFIX, "application/zstd")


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


async def _archive(call: Call, session_id: str) -> Archive:
    return await call.engine.store.read(catalogue.get, OF_AGENTS, session_id)
