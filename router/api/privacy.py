"""Export and erasure of one contact, and retention."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Struct
from starlette.responses import Response, StreamingResponse

from engine import files
from engine.archives.shelf import Shelf
from engine.privacy import erasure, export
from engine.store import Store
from router.access import Access
from router.api.archives import shelf
from router.api.sessions import agent_session
from router.endpoints import Call, Endpoints
from router.services.privacy import Privacy

endpoints = Endpoints()

_MEGABYTE = 2**20


class Erased(Struct):
    sessions: int


@endpoints.post("/api/contacts/{id}/export", Access.EDIT)
async def export_contact(call: Call, id: str) -> Response:
    """A zip file of all that is stored of the contact. It also needs the right `desk`."""
    about = await call.engine.store.read(export.contact, id)
    call.member.require(Access.DESK)
    buffer = SpooledTemporaryFile(16 * _MEGABYTE)  # noqa: SIM115  # The response closes it.
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.writestr("contact.json", about)
        async for name, content in _entries(call.engine.store, shelf(call), id):
            await asyncio.to_thread(bundle.writestr, name, content)
    headers = {"Content-Disposition": f'attachment; filename="{id}.zip"', "Cache-Control": "no-store"}
    return StreamingResponse(_chunks(buffer), headers=headers, media_type="application/zip")


@endpoints.delete("/api/contacts/{id}", Access.EDIT)
async def erase_contact(call: Call, id: str) -> Erased:
    """Delete the contact for good, with its sessions and what it wrote in groups."""
    return Erased(await call.app.service(Privacy).erase(id, shelf(call)))


@endpoints.delete("/api/sessions/{id}", Access.EDIT)
async def erase_session(call: Call, id: str) -> None:
    """Delete one session for good, with the key events that were opened in it."""
    await agent_session(call, id)
    await call.engine.transact(erasure.delete_on_request, id)
    call.engine.forget(id)
    await call.app.service(Privacy).scrub()


@endpoints.post("/api/retention", Access.EDIT)
async def run_retention(call: Call) -> None:
    """Delete now what has outlived its agent's `retention_days`. This also happens once a day."""
    await call.app.service(Privacy).expire()


async def _entries(store: Store, archives: Shelf, contact: str) -> AsyncIterator[tuple[str, bytes]]:
    own, archived = await store.read(erasure.own_sessions, contact), await store.read(erasure.own_archives, contact)
    if replays := await store.read(export.replays, [*own, *archived]):
        yield "replays.json", replays
    for session_id, sender in (dict.fromkeys(own) | await store.read(erasure.groups, contact)).items():
        record, attached = await store.read(export.session, session_id, sender)
        yield f"sessions/{session_id}.json", record
        for path, file_id in attached.items():
            if (content := await store.read(files.content, file_id)) is not None:
                yield path, content
    for session_id, sender in (dict.fromkeys(archived) | await store.read(erasure.archived_groups, contact)).items():
        read = partial(export.session, session_id=session_id, sender=sender)
        record, attached = await archives.read(session_id, read)
        yield f"sessions/{session_id}.json", record
        for path, file_id in attached.items():
            if (content := (await archives.file(session_id, file_id))[1]) is not None:
                yield path, content


def _chunks(buffer: IO[bytes]) -> Iterator[bytes]:
    with buffer:
        buffer.seek(0)
        yield from iter(lambda: buffer.read(_MEGABYTE), b"")
