"""The team's view of its agents' sessions."""

from typing import TypedDict

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config, Name
from engine.desk import staff
from engine.errors import Conflict
from engine.messages import Attachment, Message
from engine.sessions import Page, SessionView, TurnLog, outbox, ratings, transcript, turn_log
from engine.store import Spool
from router.accounts.members import Access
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


class StaffMessage(Config):
    text: str = Field(max_length=100_000, pattern=r"\S")


class Takeover(Config):
    transfer: bool = False
    """Give it to the staff in LiveChat or the help desk, rather than answering from here."""
    force: bool = False
    """Take it from the colleague who has claimed it."""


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
    return await call.engine.store.read(transcript.page, id, query.limit, query.before)


@endpoints.get("/api/sessions/{id}/turns", Access.DESK)
async def list_turns(call: Call, id: str, query: TurnQuery) -> TurnLog:
    """The latest turns, with their tool calls, their tokens and the causes of failures."""
    await call.engine.agent_session(id)
    return await call.engine.store.read(turn_log.page, id, query.limit, query.before)


@endpoints.get("/api/sessions/{id}/ratings", Access.DESK)
async def list_ratings(call: Call, id: str) -> RatingList:
    """The thumbs that the visitor gave, each with the version that wrote the reply."""
    await call.engine.agent_session(id)
    return {"ratings": await call.engine.store.read(ratings.of_session, id)}


@endpoints.get("/api/sessions/{id}/events", Access.DESK, events=replies.TEAM_EVENTS)
async def watch_session(call: Call, id: str) -> Response:
    """As in the Open API, and with `activity` events for tool calls."""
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


@endpoints.post("/api/sessions/{id}/takeover", Access.DESK)
async def take_over(call: Call, id: str, body: Takeover) -> SessionView:
    """The agent falls silent, and the contact is told. An account claims the session by this: 409 if another has."""
    session = await call.engine.agent_session(id)
    if body.transfer and not await call.app.channels.has_own_staff(session.channel):
        raise Conflict("no_platform_staff", "This channel has no staff of its own. Take it over without `transfer`.")
    change = await call.engine.transact(staff.take_over, id, call.member.person, body.transfer, body.force)
    return SessionView.of(change.session)


@endpoints.post("/api/sessions/{id}/handback", Access.DESK)
async def hand_back(call: Call, id: str) -> SessionView:
    """Give the session back: the agent answers the contact's next message."""
    await call.engine.agent_session(id)
    return SessionView.of((await call.engine.transact(staff.hand_back, id, call.member.person)).session)


@endpoints.post("/api/sessions/{id}/messages", Access.DESK)
async def say_as_staff(call: Call, id: str, body: StaffMessage) -> Message:
    """Answer as staff. This takes the session over and claims it: 409 if another has."""
    await call.engine.agent_session(id)
    change = await call.engine.transact(staff.say, id, call.member.person, body.text)
    message: Message = change.events[-1].data
    return message


@endpoints.post("/api/sessions/{id}/messages/{message_id}/retry", Access.DESK)
async def retry_delivery(call: Call, id: str, message_id: str) -> None:
    """Try a failed delivery again."""
    await call.engine.agent_session(id)
    await call.engine.transact(outbox.retry, id, message_id)


@endpoints.get("/api/sessions/{id}/files/{file_id}", Access.DESK)
async def get_session_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the session's messages."""
    return await uploads.serve(call, await call.engine.agent_session(id), file_id)


@endpoints.post("/api/files", Access.EDIT, audited=False, largest_body=uploads.LARGEST_UPLOAD, takes=bytes)
async def upload_member_file(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    """Upload the raw body, for a message to the debug chat."""
    return await upload(call, query, body)
