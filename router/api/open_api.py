"""The Open API: an agent's sessions, for the holder of one of its keys."""

from typing import Annotated

from pydantic import AfterValidator, Field
from starlette.responses import Response

from channels import api
from engine.config import Config
from engine.errors import NotFound
from engine.ids import digest
from engine.messages import Inbound
from engine.sessions import transcript
from engine.sessions.transcript import Page
from engine.sessions.work import Session
from router import replies
from router.access import Access
from router.endpoints import Call, Endpoints, checked_id
from router.replies import Answered, PageQuery, ResponseMode, Stopped
from router.responses import encode

endpoints = Endpoints()


def _not_blank(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("must not be empty")
    return text


MessageText = Annotated[str, AfterValidator(_not_blank)]


class NewMessage(Config):
    text: MessageText
    user: str | None = Field(None, min_length=1, max_length=200)
    """Your name for the person. The session's first message fixes it."""
    language: str | None = Field(None, max_length=35)
    """The person's language, such as `de`, for notices."""
    response_mode: ResponseMode = "blocking"

    def inbound(self, call: Call, agent: str, session_key: str, webhook_key: str | None = None) -> Inbound:
        dedupe = dedupe_key(call, agent, session_key)
        return Inbound(
            session_key,
            self.text,
            dedupe=dedupe,
            fingerprint=dedupe and digest(encode(self.model_dump(exclude={"response_mode"}))),
            user_id=self.user,
            language=self.language,
            address={"to": webhook_key} if webhook_key and self.response_mode == "async" else None,
        )


def dedupe_key(call: Call, agent: str, session_key: str) -> str | None:
    """An idempotency key counts within one session of one agent."""
    key = call.request.headers.get("idempotency-key")
    return f"{agent}\n{session_key}\n{checked_id('Idempotency-Key', key)}" if key else None


@endpoints.post("/v1/sessions/{id}/messages", Access.KEY, documents=Answered)
async def send_message(call: Call, id: str, body: NewMessage) -> Response:
    """Send a message to the live version.

    The first use of an id creates the session. A repeated `Idempotency-Key` header joins the first reply.
    With `streaming` the answer is a stream of server-sent events, and with `async` it is 202 with the receipt.
    """
    key = call.key
    inbound = body.inbound(call, key.agent, id, key.id if key.webhook_url else None)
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


async def _session(call: Call, key: str) -> Session:
    if session := await call.engine.store.read(transcript.find_session, call.key.agent, api.CHANNEL, key):
        return session
    raise NotFound("not_found", "This agent has no session with that id. Its first message creates it.")
