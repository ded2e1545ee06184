"""Export and erasure of one contact, and retention."""

from functools import partial
from tempfile import SpooledTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Struct
from starlette.responses import Response

from engine.archives import Archiver
from engine.privacy import erasure, export
from engine.store import Store
from router.accounts.members import Access
from router.api.admin.archives import download
from router.api.admin.sessions import agent_session
from router.api.services import Call
from router.http.endpoints import Endpoints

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
        await _add_sessions(bundle, call.engine.store, call.engine.archiver, id)
    return download(buffer, f"{id}.zip", "application/zip")


@endpoints.delete("/api/contacts/{id}", Access.EDIT)
async def erase_contact(call: Call, id: str) -> Erased:
    """Delete the contact for good, with its sessions and what it wrote in groups."""
    return Erased(await call.engine.eraser.erase(id))


@endpoints.delete("/api/sessions/{id}", Access.EDIT)
async def erase_session(call: Call, id: str) -> None:
    """Delete one session for good, with the key events that were opened in it."""
    await agent_session(call, id)
    await call.engine.transact(erasure.delete_on_request, id)
    call.engine.runner.forget(id)
    await call.engine.eraser.scrub()


@endpoints.post("/api/retention", Access.EDIT)
async def run_retention(call: Call) -> None:
    """Delete now what has outlived its agent's `retention_days`. This also happens once a day."""
    await call.engine.eraser.expire()


async def _add_sessions(bundle: ZipFile, store: Store, archives: Archiver, contact: str) -> None:
    live, archived = await store.read(erasure.sessions_with, contact), await store.read(erasure.archives_with, contact)
    own = [session_id for session_id, sender in (live | archived).items() if not sender]
    if replays := await store.read(export.replays, own):
        bundle.writestr("replays.json", replays)
    if waiting := await store.read(export.waiting, contact):
        bundle.writestr("waiting.json", waiting)
    for session_id, sender in (live | archived).items():
        add = partial(export.add_session, bundle=bundle, session_id=session_id, sender=sender)
        await (store.read(add) if session_id in live else archives.read(session_id, add, lambda file_id: True))
