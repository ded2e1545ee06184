"""Hosted chat. A chat is its account's alone, so these routes leave no audit record."""

from collections.abc import Awaitable
from typing import Any, Literal, TypedDict

from msgspec.structs import replace
from pydantic import Field
from starlette.responses import Response

from engine.archives import Archive, Archives
from engine.base.config import Config, Name
from engine.chats import (
    Archived,
    ChatPage,
    ChatView,
    MessageMode,
    WholeCall,
    Writer,
    chat_turns,
    export,
)
from engine.messages import Attachment, built_in_channels
from engine.search import chats as search
from engine.search.chats import Chats
from engine.sessions import TurnRecord
from engine.store import Spool
from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat.attached_session import Attached
from router.http import replies, uploads
from router.http.downloads import archive_response, download
from router.http.endpoints import Endpoints
from router.http.messages import NewMessage, upload
from router.http.queries import PageQuery, TitleQuery
from router.http.replies import Answered, Stopped
from router.http.responses import encode
from router.http.uploads import UploadQuery

endpoints = Endpoints()


class ChatSettings(Config):
    profile: Name = "rehearsal"
    """A personal profile or, for owners and editors, the organisation's."""
    personal: bool | None = None
    """Which of the two is meant. Left out, it is the personal one if there is one."""
    session_id: str | None = Field(None, min_length=1, max_length=200)
    """A session of ours or of a connected server, which tools then use by default. The chat never changes it."""
    title: str = Field("", max_length=200)
    """Left empty, it is taken from the next message."""
    message_mode: MessageMode = "QUEUE"
    """Whether a message that is sent during a reply waits for the next turn, or joins this one."""

    def columns(self, *, only_sent: bool) -> dict[str, Any]:
        values = self.model_dump(exclude_unset=only_sent)
        return {"attached_session_id" if name == "session_id" else name: value for name, value in values.items()}


class NewChat(ChatSettings):
    profile: Name = Field()
    """A personal profile or, for owners and editors, the organisation's."""


class ExportQuery(Config):
    format: Literal["markdown", "json"] = "markdown"


class WholeCallList(TypedDict):
    tool_calls: list[WholeCall]


class ChatTurnList(TypedDict):
    turns: list[TurnRecord]


class ChatCompacted(TypedDict):
    compacted: bool


@endpoints.get("/api/chats", Access.CHAT)
async def list_chats(call: Call, query: TitleQuery) -> Chats:
    """Your chats, the latest used first. `q` looks in titles and in messages."""
    return await call.engine.store.read(search.find, call.member.id, query.q, query.limit, query.before)


@endpoints.post("/api/chats", Access.CHAT, audited=False)
async def create_chat(call: Call, body: NewChat) -> ChatView:
    """Start a chat."""
    await _check_attached(call, body.session_id)
    return await call.engine.chats.create(call.member.id, body.columns(only_sent=False))


@endpoints.get("/api/chats/{id}", Access.CHAT)
async def get_chat(call: Call, id: str) -> ChatView:
    """A chat's settings and state, and how full its context is."""
    return await call.engine.chats.describe(call.member.id, id)


@endpoints.put("/api/chats/{id}", Access.CHAT, audited=False)
async def change_chat(call: Call, id: str, body: ChatSettings) -> ChatView:
    """Change the settings that you send, and keep the others. They take effect with the next message."""
    if body.session_id != await call.engine.chats.attached_session_id(call.member.id, id):
        await _check_attached(call, body.session_id)
    return await call.engine.chats.change(call.member.id, id, body.columns(only_sent=True))


@endpoints.delete("/api/chats/{id}", Access.CHAT, audited=False)
async def delete_chat(call: Call, id: str) -> None:
    """Delete the chat or its archive for good. An attached session stays."""
    await call.engine.chats.remove(call.member.id, id)


@endpoints.post(
    "/api/chats/{id}/messages",
    Access.CHAT,
    audited=False,
    documents=Answered,
    largest_body=uploads.LARGEST_MESSAGE_BODY,
)
async def send_chat_message(call: Call, id: str, body: NewMessage) -> Awaitable[Response]:
    """As in the Open API, and with `activity` events for tool calls. It ends a turn that waits for you."""
    inbound = await body.with_attachments(call, replace(body.inbound(call, built_in_channels.CHAT, id), user_id=None))
    writer = _writer(call)
    awaited = await call.engine.follow_transaction(lambda conn: chat_turns.receive(conn, writer, inbound))
    return replies.respond(awaited, body.response_mode, replies.TEAM)


@endpoints.get("/api/chats/{id}/messages", Access.CHAT)
async def list_chat_messages(call: Call, id: str, query: PageQuery) -> ChatPage:
    """The latest page, oldest first, with its tool calls."""
    return await call.engine.chats.page(call.member.id, id, query.limit, query.before)


@endpoints.get("/api/chats/{id}/replies/{reply_id}/tool-calls", Access.CHAT)
async def list_tool_calls(call: Call, id: str, reply_id: str) -> WholeCallList:
    """A reply's tool calls, with their whole results."""
    return {"tool_calls": await call.engine.chats.tool_calls(call.member.id, id, reply_id)}


@endpoints.get("/api/chats/{id}/turns", Access.CHAT)
async def list_chat_turns(call: Call, id: str) -> ChatTurnList:
    """The latest 200 turns, with their tokens and the causes of failures."""
    return {"turns": await call.engine.chats.turns(call.member.id, id)}


@endpoints.get("/api/chats/{id}/events", Access.CHAT, events=replies.TEAM_EVENTS)
async def watch_chat(call: Call, id: str) -> Response:
    """As in the Open API, and with `activity`, `pause` and `resume` events."""
    return replies.events(call, await call.engine.chats.session(call.member.id, id), replies.TEAM)


@endpoints.post("/api/chats/{id}/stop", Access.CHAT, audited=False)
async def stop_chat(call: Call, id: str) -> Stopped:
    """End the running or waiting turn, if there is one, and keep its text so far."""
    await call.engine.chats.session(call.member.id, id)
    stopped = await call.engine.stop(id)
    await call.engine.transact(chat_turns.end_stopped_pause, call.member.id, id)
    return Stopped(stopped)


@endpoints.post("/api/chats/{id}/continue", Access.CHAT, audited=False)
async def continue_chat(call: Call, id: str) -> ChatView:
    """Go on after a restart or a loop limit. The reply comes through the events."""
    await call.engine.transact(chat_turns.carry_on, _writer(call), id)
    return await get_chat(call, id)


@endpoints.post("/api/chats/{id}/compact", Access.CHAT, audited=False)
async def compact_chat(call: Call, id: str) -> ChatCompacted:
    """Summarise the finished turns now. Refused during a turn."""
    await call.engine.transact(chat_turns.pin_if_idle, _writer(call), id)
    return {"compacted": await call.engine.compact(id)}


@endpoints.get("/api/chats/{id}/export", Access.CHAT)
async def export_chat(call: Call, id: str, query: ExportQuery) -> Response:
    """All messages, and all tool calls with their whole results. Attachments are only named."""
    whole = await call.engine.chats.export(call.member.id, id)
    if query.format == "json":
        return download(encode(whole), f"{whole.title or id}.json", "application/json")
    return download(export.markdown(whole).encode(), f"{whole.title or id}.md", "text/markdown")


@endpoints.get("/api/chats/{id}/files/{file_id}", Access.CHAT)
async def get_chat_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the chat's messages."""
    try:
        return await uploads.serve(call, await call.engine.chats.session(call.member.id, id), file_id)
    except Archived:
        return await uploads.serve_archived(call, id, file_id)


@endpoints.post("/api/me/files", Access.CHAT, audited=False, largest_body=uploads.LARGEST_UPLOAD, takes=bytes)
async def upload_chat_file(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    """Upload the raw body, to be named by its id among a chat message's attachments within an hour."""
    return await upload(call, query, body)


@endpoints.get("/api/me/archives", Access.CHAT)
async def list_archived_chats(call: Call, query: TitleQuery) -> Archives:
    """Your archived chats, the latest begun first. `q` looks in their titles."""
    return await call.engine.archiver.find(query.q, query.limit, query.before, owner=call.member.id)


@endpoints.post("/api/chats/{id}/archive", Access.CHAT, audited=False)
async def archive_chat(call: Call, id: str) -> Archive:
    """Write the chat to an archive, then remove the live copy. It can still be read. Refused during a turn."""
    return await call.engine.chats.archive(call.member.id, id)


@endpoints.get("/api/chats/{id}/archive", Access.CHAT)
async def download_archived_chat(call: Call, id: str) -> Response:
    """The archive as a `.json.zst` file."""
    return await archive_response(call.engine.archiver, await call.engine.archiver.describe(id, call.member.id))


@endpoints.post("/api/chats/{id}/restore", Access.CHAT, audited=False)
async def restore_chat(call: Call, id: str) -> ChatView:
    """Bring an archived chat back whole."""
    return await call.engine.chats.restore(call.member.id, id)


def _writer(call: Call) -> Writer:
    return Writer(call.member.id, sorted(access.value for access in call.member.rights))


async def _check_attached(call: Call, session_id: str | None) -> None:
    if session_id:
        Attached.require_clear(session_id, await call.app.chat_servers.all(call.member))
