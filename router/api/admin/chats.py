"""Hosted chat. A chat is its account's alone, so these routes leave no audit record."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Concatenate, Literal, TypedDict, TypeVar

from msgspec.structs import replace
from pydantic import Field
from sqlalchemy import Connection
from starlette.responses import Response

from engine.archives import Archive, catalogue
from engine.archives.catalogue import Archives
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
    stored_chats,
    views,
)
from engine.messages import Attachment, built_in_channels
from engine.search import chats as search
from engine.search.chats import Chats
from engine.sessions import Session, TurnRecord
from engine.store import P, Spool
from engine.store.tables.archives import archives
from router.accounts.members import Access
from router.api.admin.archives import TitleQuery, archive_response, download, put_away
from router.api.admin.my_tools import servers
from router.api.services import Call
from router.hosted_chat.attached import Attached
from router.http import replies, uploads
from router.http.endpoints import Endpoints
from router.http.messages import NewMessage, upload
from router.http.replies import Answered, PageQuery, Stopped
from router.http.responses import encode
from router.http.uploads import UploadQuery

endpoints = Endpoints()

T = TypeVar("T")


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
    chat_id = await call.engine.store.write(stored_chats.create, call.member.id, **body.columns(only_sent=False))
    return await get_chat(call, chat_id)


@endpoints.get("/api/chats/{id}", Access.CHAT)
async def get_chat(call: Call, id: str) -> ChatView:
    """A chat's settings and state, and how full its context is."""
    try:
        return await call.engine.store.read(views.describe, call.member.id, id)
    except Archived:
        return replace(await _read(call, id, views.describe), state="archived", context=None)


@endpoints.put("/api/chats/{id}", Access.CHAT, audited=False)
async def change_chat(call: Call, id: str, body: ChatSettings) -> ChatView:
    """Change the settings that you send, and keep the others. They take effect with the next message."""
    if body.session_id != (await call.engine.store.read(stored_chats.get, call.member.id, id)).attached_session_id:
        await _check_attached(call, body.session_id)
    await call.engine.store.write(stored_chats.change, call.member.id, id, **body.columns(only_sent=True))
    return await get_chat(call, id)


@endpoints.delete("/api/chats/{id}", Access.CHAT, audited=False)
async def delete_chat(call: Call, id: str) -> None:
    """Delete the chat or its archive for good. An attached session stays."""
    try:
        await call.engine.transact(stored_chats.remove, call.member.id, id)
    except Archived:
        await call.engine.archiver.remove(id)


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
    return await _read(call, id, views.page, query.limit, query.before)


@endpoints.get("/api/chats/{id}/replies/{reply_id}/tool-calls", Access.CHAT)
async def list_tool_calls(call: Call, id: str, reply_id: str) -> WholeCallList:
    """A reply's tool calls, with their whole results."""
    return {"tool_calls": await _read(call, id, views.whole_calls, reply_id)}


@endpoints.get("/api/chats/{id}/turns", Access.CHAT)
async def list_chat_turns(call: Call, id: str) -> ChatTurnList:
    """The latest 200 turns, with their tokens and the causes of failures."""
    return {"turns": await _read(call, id, views.latest_turns)}


@endpoints.get("/api/chats/{id}/events", Access.CHAT, events=replies.TEAM_EVENTS)
async def watch_chat(call: Call, id: str) -> Response:
    """As in the Open API, and with `activity`, `pause` and `resume` events."""
    return replies.events(call, await _session(call, id), replies.TEAM)


@endpoints.post("/api/chats/{id}/stop", Access.CHAT, audited=False)
async def stop_chat(call: Call, id: str) -> Stopped:
    """End the running or waiting turn, if there is one, and keep its text so far."""
    await _session(call, id)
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
    whole = await _read(call, id, export.gather)
    if query.format == "json":
        return download(encode(whole), f"{whole.title or id}.json", "application/json")
    return download(export.markdown(whole).encode(), f"{whole.title or id}.md", "text/markdown")


@endpoints.get("/api/chats/{id}/files/{file_id}", Access.CHAT)
async def get_chat_file(call: Call, id: str, file_id: str) -> Response:
    """An attachment of one of the chat's messages."""
    try:
        return await uploads.serve(call, await _session(call, id), file_id)
    except Archived:
        return uploads.file_response(*await call.engine.archiver.file(id, file_id))


@endpoints.post("/api/me/files", Access.CHAT, audited=False, largest_body=uploads.LARGEST_UPLOAD, takes=bytes)
async def upload_chat_file(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    """Upload the raw body, to be named by its id among a chat message's attachments within an hour."""
    return await upload(call, query, body)


@endpoints.get("/api/me/archives", Access.CHAT)
async def list_archived_chats(call: Call, query: TitleQuery) -> Archives:
    """Your archived chats, the latest begun first. `q` looks in their titles."""
    mine = archives.c.owner == call.member.id
    return await call.engine.store.read(catalogue.find, mine, query.q, query.limit, query.before)


@endpoints.post("/api/chats/{id}/archive", Access.CHAT, audited=False)
async def archive_chat(call: Call, id: str) -> Archive:
    """Write the chat to an archive, then remove the live copy. It can still be read. Refused during a turn."""
    with suppress(Archived):
        await _session(call, id)
        await put_away(call, id)
    return await _archive(call, id)


@endpoints.get("/api/chats/{id}/archive", Access.CHAT)
async def download_archived_chat(call: Call, id: str) -> Response:
    """The archive as a `.json.zst` file."""
    return await archive_response(call, await _archive(call, id))


@endpoints.post("/api/chats/{id}/restore", Access.CHAT, audited=False)
async def restore_chat(call: Call, id: str) -> ChatView:
    """Bring an archived chat back whole."""
    try:
        await _session(call, id)
    except Archived:
        await call.engine.archiver.restore(id)
    return await get_chat(call, id)


def _writer(call: Call) -> Writer:
    return Writer(call.member.id, sorted(access.value for access in call.member.rights))


async def _session(call: Call, chat_id: str) -> Session:
    return await call.engine.store.read(views.session, call.member.id, chat_id)


async def _archive(call: Call, chat_id: str) -> Archive:
    return await call.engine.store.read(catalogue.get, archives.c.owner == call.member.id, chat_id)


async def _read(
    call: Call, chat_id: str, view: Callable[Concatenate[Connection, str, str, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Read the caller's chat, be it live or archived."""

    def work(conn: Connection) -> T:
        return view(conn, call.member.id, chat_id, *args, **kwargs)

    try:
        return await call.engine.store.read(work)
    except Archived:
        return await call.engine.archiver.read(chat_id, work)


async def _check_attached(call: Call, session_id: str | None) -> None:
    if session_id:
        Attached.require_clear(session_id, await servers(call).all(call.member))
