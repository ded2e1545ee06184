"""Agents: drafts, keys and the debug chat."""

from collections.abc import Awaitable
from typing import TypedDict

from pydantic import Field
from starlette.responses import Response

from engine.agents import Agent, Draft, Key, KeySettings, NewKey, keys, stored_agents
from engine.base.ids import digest, new_id
from engine.errors import Upstream
from engine.live import AwaitedReply
from engine.sessions import transcript
from router.accounts.members import Access
from router.api.services import Call
from router.http import replies, revisions, uploads
from router.http.endpoints import Endpoints
from router.http.messages import NewMessage
from router.http.replies import Answered

endpoints = Endpoints()


class DebugMessage(NewMessage):
    session: str | None = Field(None, min_length=1, max_length=200)
    """Your name for a debug session. Messages that share one share its lock, so merging can be tried."""
    history: bool = False
    """Whether the model sees that session's earlier turns."""


class AgentList(TypedDict):
    agents: list[Agent]


class KeyList(TypedDict):
    keys: list[Key]


@endpoints.get("/api/agents", Access.READ)
async def list_agents(call: Call) -> AgentList:
    """All agents."""
    return {"agents": await call.engine.store.read(call.engine.publisher.describe_all)}


@endpoints.get("/api/agents/{name}", Access.READ)
async def get_agent(call: Call, name: str) -> Agent:
    """The draft, the live version, and how the two differ."""
    return await call.engine.store.read(call.engine.publisher.describe, name)


@endpoints.delete("/api/agents/{name}", Access.OWN)
async def delete_agent(call: Call, name: str) -> None:
    """Delete the agent with its versions, keys and sessions. Refused while it has a channel or is replying."""
    await call.engine.store.configure(stored_agents.remove, name)


@endpoints.put("/api/agents/{name}/draft", Access.EDIT)
async def save_draft(call: Call, name: str, body: Draft) -> Agent:
    """Create the agent or replace its draft. Customers notice nothing.

    With the header `If-Match: <revision>`, it is refused if someone else has saved since.
    """
    return await call.engine.store.configure(
        call.engine.publisher.save_draft, name, body, revisions.expected_revision(call)
    )


@endpoints.post(
    "/api/agents/{name}/debug",
    Access.EDIT,
    documents=Answered,
    audited=False,
    largest_body=uploads.LARGEST_MESSAGE_BODY,
)
async def debug(call: Call, name: str, body: DebugMessage) -> Awaitable[Response]:
    """Send a message to the draft, as to the Open API.

    A stream also has `activity` events for tool calls. The header `X-Session-Id` of the answer names the session
    under `/api/sessions`.
    """
    repeatable = call.request.headers.get("idempotency-key")  # A repeat must find the session of the first.
    inbound = body.inbound(call, name, body.session or (digest(repeatable) if repeatable else new_id("debug")))
    awaited = await call.engine.debug(name, await body.with_attachments(call, inbound), remember=body.history)
    return _debug_reply(call, awaited, body.response_mode)


async def _debug_reply(call: Call, awaited: AwaitedReply, mode: replies.ResponseMode) -> Response:
    try:
        response = await replies.respond(awaited, mode, replies.TEAM)
    except Upstream as error:
        turns = await call.engine.store.read(transcript.turns_of, awaited.feed.session_id, 5)
        cause = "".join(turn.cause or "" for turn in turns if turn.reply_id == awaited.receipt.reply_id)
        raise Upstream(error.code, cause or error.message, **error.details) from None
    response.headers["X-Session-Id"] = awaited.feed.session_id
    return response


@endpoints.post("/api/agents/{name}/keys", Access.EDIT)
async def create_key(call: Call, name: str, body: KeySettings) -> NewKey:
    """Make a key for the Open API. It is shown this once."""
    if body.webhook_url is not None:
        call.engine.guard.check(body.webhook_url)
    made = await call.engine.store.configure(keys.create, call.engine.vault, name, body)
    call.noted |= {"label": body.label, "hint": made.key[-4:]}
    return made


@endpoints.get("/api/agents/{name}/keys", Access.READ)
async def list_keys(call: Call, name: str) -> KeyList:
    """The agent's keys, without their values."""
    return {"keys": await call.engine.store.read(keys.of_agent, name)}


@endpoints.delete("/api/agents/{name}/keys/{id}", Access.EDIT)
async def revoke_key(call: Call, name: str, id: str) -> None:
    """Revoke a key. It is refused from the next request on."""
    call.noted |= await call.engine.store.configure(keys.revoke, name, id)
