"""Export and erasure of one contact, and retention."""

from msgspec import Struct
from starlette.responses import Response

from router.accounts.members import Access
from router.api.services import Call
from router.http.downloads import download
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Erased(Struct):
    sessions: int


@endpoints.post("/api/contacts/{id}/export", Access.EDIT)
async def export_contact(call: Call, id: str) -> Response:
    """A zip file of all that is stored of the contact. It also needs the right `desk`."""
    call.member.require(Access.DESK)
    contact = await call.engine.contacts.enrol(id)
    return download(await call.engine.export_contact(contact), f"{contact}.zip", "application/zip")


@endpoints.delete("/api/contacts/{id}", Access.EDIT)
async def erase_contact(call: Call, id: str) -> Erased:
    """Delete the contact for good, with its sessions and what it wrote in groups."""
    return Erased(await call.engine.eraser.erase(await call.engine.contacts.enrol(id)))


@endpoints.delete("/api/sessions/{id}", Access.EDIT)
async def erase_session(call: Call, id: str) -> None:
    """Delete one session for good, with the key events that were opened in it."""
    await call.engine.agent_session(id)
    await call.engine.eraser.erase_session(id)


@endpoints.post("/api/retention", Access.EDIT)
async def run_retention(call: Call) -> None:
    """Delete now what has outlived its agent's `retention_days`. This also happens once a day."""
    await call.engine.eraser.expire()
