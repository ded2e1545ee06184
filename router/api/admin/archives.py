"""The archives of the agents' sessions."""

from starlette.responses import Response

from engine.archives import Archive, Archives
from engine.base.config import Name
from engine.sessions import Page, SessionView, TurnLog, transcript, turn_log
from router.accounts.members import Access
from router.api import turn_passages
from router.api.services import Call
from router.http import uploads
from router.http.downloads import archive_response
from router.http.endpoints import Endpoints
from router.http.queries import PageQuery, TitleQuery, TurnQuery

endpoints = Endpoints()


class ArchiveQuery(TitleQuery):
    agent: Name | None = None


@endpoints.get("/api/archives", Access.DESK)
async def list_archives(call: Call, query: ArchiveQuery) -> Archives:
    """Archived sessions, the latest begun first. A title is the contact's name and the start of the first message."""
    return await call.engine.archiver.find(query.q, query.limit, query.before, agent=query.agent)


@endpoints.get("/api/archives/{id}", Access.DESK)
async def get_archive(call: Call, id: str) -> Archive:
    """One entry of that list, by its session's id."""
    return await call.engine.archiver.describe(id)


@endpoints.post("/api/sessions/{id}/archive", Access.EDIT)
async def archive_session(call: Call, id: str) -> Archive:
    """Write the session to an archive, then remove the live copy. A contact who writes again starts a new session.

    Refused during a turn, while the staff have the session or owe a follow-up, and while a message is being delivered.
    """
    await call.engine.agent_session(id)
    await call.engine.archive(id)
    return await call.engine.archiver.describe(id)


@endpoints.post("/api/sessions/{id}/restore", Access.EDIT)
async def restore_session(call: Call, id: str) -> SessionView:
    """Bring an archived session back whole. If its contact has a newer one, it comes back closed."""
    await call.engine.archiver.describe(id)
    await call.engine.archiver.restore(id)
    return SessionView.of(await call.engine.agent_session(id))


@endpoints.get("/api/sessions/{id}/archive", Access.DESK)
async def download_archive(call: Call, id: str) -> Response:
    """The archive as a `.json.zst` file."""
    return await archive_response(call.engine.archiver, await call.engine.archiver.describe(id))


@endpoints.get("/api/sessions/{id}/archive/messages", Access.DESK)
async def list_archived_messages(call: Call, id: str, query: PageQuery) -> Page:
    """The latest page of an archived session, oldest first."""
    await call.engine.archiver.describe(id)
    return await call.engine.archiver.read(
        id, lambda conn: transcript.page(conn, id, query.limit, query.before, transcript.ALL_ROLES)
    )


@endpoints.get("/api/sessions/{id}/archive/turns", Access.DESK)
async def list_archived_turns(call: Call, id: str, query: TurnQuery) -> TurnLog:
    """The latest turns of an archived session, with their tool calls."""
    await call.engine.archiver.describe(id)
    log = await call.engine.archiver.read(id, lambda conn: turn_log.page(conn, id, query.limit, query.before))
    return await turn_passages.filled_in(call.engine.store, log)


@endpoints.get("/api/sessions/{id}/archive/files/{file_id}", Access.DESK)
async def get_archived_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of an archived session."""
    await call.engine.archiver.describe(id)
    return await uploads.serve_archived(call, id, file_id)


@endpoints.delete("/api/sessions/{id}/archive", Access.EDIT)
async def delete_archive(call: Call, id: str) -> None:
    """Delete an archived session for good, with the key events that were opened in it."""
    await call.engine.archiver.describe(id)
    await call.engine.eraser.erase_archive(id)
