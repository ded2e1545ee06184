"""The team's view of its agents' sessions."""

from typing import TypedDict

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config, Name
from engine.messages import Attachment
from engine.sessions import Page, SessionView, TurnLog, outbox, ratings, transcript, turn_log
from engine.store import Spool
from router.accounts.members import Access
from router.api import turn_passages
from router.api.services import Call
from router.http import replies, uploads
from router.http.endpoints import Endpoints
from router.http.messages import upload
from router.http.queries import PageQuery, TurnQuery
from router.http.replies import Stopped
from router.http.uploads import UploadQuery

endpoints = Endpoints()


class SessionQuery(Config):
    agent: Name | None = None
    limit: int = Field(100, ge=1, le=1000)
    before: str | None = None
    """The `before` of the previous answer."""


class Sessions(Struct, omit_defaults=True):
    sessions: list[SessionView]
    before: str | None = None


class RatingList(TypedDict):
    ratings: list[ratings.Rating]


class SessionCompacted(TypedDict):
    compacted: bool


@endpoints.get("/api/sessions", Access.DESK)
async def list_sessions(call: Call, query: SessionQuery) -> Sessions:
    """The agents' sessions, newest first."""
    found = await call.engine.store.read(transcript.sessions_of, query.agent, query.limit + 1, query.before)
    shown = [SessionView.of(session) for session in found[: query.limit]]
    return Sessions(shown, shown[-1].id if len(found) > query.limit else None)


@endpoints.get("/api/sessions/{id}", Access.DESK)
async def get_session(call: Call, id: str) -> SessionView:
    """One session."""
    return SessionView.of(await call.engine.agent_session(id))


@endpoints.get("/api/sessions/{id}/messages", Access.DESK)
async def list_session_messages(call: Call, id: str, query: PageQuery) -> Page:
    """The latest page, oldest first, with notices and receipts."""
    await call.engine.agent_session(id)
    return await call.engine.store.read(transcript.page, id, query.limit, query.before, transcript.ALL_ROLES)


@endpoints.get("/api/sessions/{id}/turns", Access.DESK)
async def list_turns(call: Call, id: str, query: TurnQuery) -> TurnLog:
    """The latest turns, with their tool calls, their passages, their tokens and the causes of failures."""
    await call.engine.agent_session(id)
    log = await call.engine.store.read(turn_log.page, id, query.limit, query.before)
    return await turn_passages.filled_in(call.engine.store, log)


@endpoints.get("/api/sessions/{id}/ratings", Access.DESK)
async def list_ratings(call: Call, id: str) -> RatingList:
    """The thumbs that the visitor gave, each with the version that wrote the reply."""
    await call.engine.agent_session(id)
    return {"ratings": await call.engine.store.read(ratings.of_session, id)}


@endpoints.get("/api/sessions/{id}/events", Access.DESK, events=replies.TEAM_EVENTS)
async def watch_session(call: Call, id: str) -> Response:
    """As in the Open API, and with the events `activity`, for tool calls, and `prompt`."""
    return replies.events(call, await call.engine.agent_session(id), replies.TEAM)


@endpoints.post("/api/sessions/{id}/stop", Access.DESK)
async def stop_session(call: Call, id: str) -> Stopped:
    """End the running turn, if there is one."""
    await call.engine.agent_session(id)
    return Stopped(await call.engine.stop(id))


@endpoints.post("/api/sessions/{id}/compact", Access.EDIT)
async def compact_session(call: Call, id: str) -> SessionCompacted:
    """Summarise the finished turns now. Refused during a turn."""
    await call.engine.agent_session(id)
    return {"compacted": await call.engine.compact(id)}


@endpoints.post("/api/sessions/{id}/messages/{message_id}/retry", Access.DESK)
async def retry_delivery(call: Call, id: str, message_id: str) -> None:
    """Try a failed delivery again."""
    await call.engine.agent_session(id)
    await call.engine.transact(outbox.retry, id, message_id)


@endpoints.get("/api/sessions/{id}/files/{file_id}", Access.DESK)
async def get_session_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the session's messages."""
    return await uploads.serve(call, await call.engine.agent_session(id), file_id)


@endpoints.post("/api/files", Access.DESK, audited=False, largest_body=uploads.LARGEST_UPLOAD, takes=bytes)
async def upload_member_file(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    """Upload the raw body, for a staff message or one to the debug chat."""
    return await upload(call, query, body)
