"""The Open API: an agent's sessions, for the holder of one of its keys."""

from collections.abc import Awaitable

from starlette.responses import Response

from channels import api
from engine.errors import NotFound
from engine.messages import Attachment, built_in_channels
from engine.sessions import Page, Session, transcript
from engine.store import Spool
from router.accounts.members import Access
from router.api.services import Call
from router.http import replies, uploads
from router.http.endpoints import Endpoints
from router.http.messages import NewMessage, upload
from router.http.queries import PageQuery
from router.http.replies import Answered, Stopped
from router.http.uploads import UploadQuery

endpoints = Endpoints()


@endpoints.post("/v1/sessions/{id}/messages", Access.KEY, documents=Answered, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def send_message(call: Call, id: str, body: NewMessage) -> Awaitable[Response]:
    """Send a message to the live version.

    The first use of an id creates the session. A repeated `Idempotency-Key` header joins the first reply.
    With `streaming` the answer is a stream of server-sent events, and with `async` it is 202 with the receipt.
    """
    key = call.key
    inbound = await body.with_attachments(call, body.inbound(call, key.agent, id, key.id if key.webhook_url else None))
    return replies.respond(await call.engine.follow(api.origin(key), inbound), body.response_mode)


@endpoints.get("/v1/sessions/{id}/messages", Access.KEY)
async def list_messages(call: Call, id: str, query: PageQuery) -> Page:
    """The latest page of the history, oldest first."""
    session, roles = await _session(call, id), ("user", "assistant", "staff")
    return await call.engine.store.read(transcript.page, session.id, query.limit, query.before, roles)


@endpoints.get("/v1/sessions/{id}/events", Access.KEY, events=replies.PUBLIC_EVENTS)
async def watch_events(call: Call, id: str) -> Response:
    """The session's events as a stream. `Last-Event-ID` resumes it."""
    return replies.events(call, await _session(call, id))


@endpoints.post("/v1/sessions/{id}/stop", Access.KEY)
async def stop_turn(call: Call, id: str) -> Stopped:
    """End the running turn, if there is one, and keep its text so far."""
    session = await call.engine.store.read(transcript.find_session, call.key.agent, built_in_channels.API, id)
    return Stopped(bool(session and await call.engine.stop(session.id)))


@endpoints.post("/v1/files", Access.KEY, largest_body=uploads.LARGEST_UPLOAD, takes=bytes)
async def upload_file(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    """Upload the raw body, to be named by its id among a message's attachments within an hour."""
    return await upload(call, query, body)


@endpoints.get("/v1/sessions/{id}/files/{file_id}", Access.KEY)
async def get_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the session's messages."""
    return await uploads.serve(call, await _session(call, id), file_id)


async def _session(call: Call, key: str) -> Session:
    if session := await call.engine.store.read(transcript.find_session, call.key.agent, built_in_channels.API, key):
        return session
    raise NotFound("not_found", "This agent has no session with that id. Its first message creates it.")
