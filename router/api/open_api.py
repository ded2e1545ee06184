"""The Open API: an agent's sessions, for the holder of one of its keys."""

from typing import Self

from msgspec.structs import replace
from pydantic import Field, model_validator
from starlette.responses import Response

from channels import api
from engine.config import Config
from engine.errors import NotFound
from engine.ids import digest
from engine.keys import Key
from engine.messages import Attachment, Inbound
from engine.sessions import transcript
from engine.sessions.transcript import Page
from engine.sessions.work import Session
from router import replies, uploads
from router.access import Access
from router.endpoints import Call, Endpoints, checked_id
from router.replies import Answered, PageQuery, ResponseMode, Stopped
from router.uploads import NewAttachment, UploadQuery

endpoints = Endpoints()


class NewMessage(Config):
    text: str = ""
    """May be empty if there are attachments."""
    attachments: list[NewAttachment] = Field(default_factory=list, max_length=50)
    """Images, audio and files."""
    user: str | None = Field(None, min_length=1, max_length=200)
    """Your name for the person, taken as verified. The session's first message fixes it."""
    language: str | None = Field(None, max_length=35)
    """The person's language, such as `de`, for notices."""
    response_mode: ResponseMode = "blocking"
    """Whether the call waits for the reply, streams it, or returns at once."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.attachments and (not self.text or self.text.isspace()):
            raise ValueError("text: must not be empty")
        return self

    async def with_attachments(self, call: Call, inbound: Inbound) -> Inbound:
        if not self.attachments:
            return inbound
        return replace(inbound, attachments=await uploads.resolve(call.engine, uploader(call), self.attachments))

    def inbound(self, call: Call, agent: str, session_key: str, webhook_key: str | None = None) -> Inbound:
        dedupe = dedupe_key(call, agent, session_key)
        return Inbound(
            session_key,
            self.text,
            dedupe=dedupe,
            fingerprint=dedupe and digest(self.model_dump_json(exclude={"response_mode"})),
            user_id=self.user,
            verified_user=self.user,
            language=self.language,
            address={"to": webhook_key} if webhook_key and self.response_mode == "async" else None,
        )


def uploader(call: Call) -> str:
    return f"agent:{call.caller.agent}" if isinstance(call.caller, Key) else f"member:{call.member.id}"


async def upload(call: Call, query: UploadQuery, body: bytes) -> Attachment:
    media_type = call.request.headers.get("content-type", "").replace("application/x-www-form-urlencoded", "")
    return await uploads.store(call.engine, uploader(call), query.name, media_type, body)


def dedupe_key(call: Call, agent: str, session_key: str) -> str | None:
    """An idempotency key counts within one session of one agent."""
    key = call.request.headers.get("idempotency-key")
    return f"{agent}\n{session_key}\n{checked_id('Idempotency-Key', key)}" if key else None


@endpoints.post("/v1/sessions/{id}/messages", Access.KEY, documents=Answered, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def send_message(call: Call, id: str, body: NewMessage) -> Response:
    """Send a message to the live version.

    The first use of an id creates the session. A repeated `Idempotency-Key` header joins the first reply.
    With `streaming` the answer is a stream of server-sent events, and with `async` it is 202 with the receipt.
    """
    key = call.key
    inbound = await body.with_attachments(call, body.inbound(call, key.agent, id, key.id if key.webhook_url else None))
    return await replies.respond(await call.engine.follow(api.origin(key), inbound), body.response_mode)


@endpoints.get("/v1/sessions/{id}/messages", Access.KEY)
async def list_messages(call: Call, id: str, query: PageQuery) -> Page:
    """The latest page of the history, oldest first."""
    session, roles = await _session(call, id), ("user", "assistant", "staff")
    return await call.engine.store.read(transcript.page, session.id, query.limit, query.before, roles)


@endpoints.get("/v1/sessions/{id}/events", Access.KEY)
async def watch_events(call: Call, id: str) -> Response:
    """The session's events as a stream. `Last-Event-ID` resumes it."""
    return replies.events(call, await _session(call, id))


@endpoints.post("/v1/sessions/{id}/stop", Access.KEY)
async def stop_turn(call: Call, id: str) -> Stopped:
    """End the running turn, if there is one, and keep its text so far."""
    session = await call.engine.store.read(transcript.find_session, call.key.agent, api.CHANNEL, id)
    return Stopped(bool(session and await call.engine.stop(session.id)))


@endpoints.post("/v1/files", Access.KEY, largest_body=uploads.LARGEST_UPLOAD)
async def upload_file(call: Call, query: UploadQuery, body: bytes) -> Attachment:
    """Upload the raw body, to be named by its id among a message's attachments within an hour."""
    return await upload(call, query, body)


@endpoints.get("/v1/sessions/{id}/files/{file_id}", Access.KEY)
async def get_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the session's messages."""
    return await uploads.serve(call.engine, await _session(call, id), file_id)


async def _session(call: Call, key: str) -> Session:
    if session := await call.engine.store.read(transcript.find_session, call.key.agent, api.CHANNEL, key):
        return session
    raise NotFound("not_found", "This agent has no session with that id. Its first message creates it.")
