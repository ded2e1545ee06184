"""Reading a chat. Apart from the export, nothing here takes longer for a long chat than for a short one."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, select

from engine.base.text import shorten
from engine.chats import chat_turns, fill, stored_chats
from engine.chats.fill import Fill
from engine.chats.stored_chats import MessageMode
from engine.errors import NotFound
from engine.messages import Activity, Entry, Message, Pause
from engine.sessions import Session, TurnRecord, transcript
from engine.store.tables.sessions import history, turns
from engine.turns import pauses

SHOWN_RESULT_TOKENS = 700


class ChatView(Struct):
    id: str
    title: str
    profile: str
    personal: bool
    """Whether the profile is the account's own."""
    message_mode: MessageMode
    session_id: str | None
    """The attached session."""
    created_at: float
    updated_at: float
    last_event: int
    state: Literal["idle", "running", "interrupted", "question", "limit", "archived"]
    """`interrupted` and `limit` can be continued."""
    pause: Pause | None
    context: Fill | None
    """Null while the chat is archived, or its profile cannot be used."""


class ChatPage(Struct, omit_defaults=True):
    messages: list[Message]
    """Oldest first."""
    tool_calls: list[Activity]
    """Those made between these messages, with long results shortened."""
    before: str | None = None


class WholeCall(Struct):
    reply_id: str
    call_id: str
    tool: str
    arguments: str
    result: str | None = None
    error: bool = False
    data: Any = None
    """What came with the result, and was not shown to the model."""
    declined: bool = False

    @property
    def state(self) -> Literal["running", "done", "error", "declined"]:
        return "running" if self.result is None else "declined" if self.declined else "error" if self.error else "done"


def session(conn: Connection, owner: str, chat_id: str) -> Session:
    stored_chats.get(conn, owner, chat_id)
    return transcript.session(conn, chat_id)


def describe(conn: Connection, owner: str, chat_id: str) -> ChatView:
    chat, its, pause = (
        stored_chats.get(conn, owner, chat_id),
        transcript.session(conn, chat_id),
        pauses.find(conn, chat_id),
    )
    settings = (chat.title, chat.profile, chat.personal, chat.message_mode, chat.attached_session_id)
    view = ChatView(chat_id, *settings, its.created_at, its.updated_at, its.last_event, "idle", pause, None)
    if its.reply_id:
        view.state = pause.reason if pause else "running"
    elif chat_turns.ended_at_limit(conn, chat_id):
        view.state = "limit"
    view.context = fill.measure(conn, chat, its.cursor)
    return view


def page(conn: Connection, owner: str, chat_id: str, limit: int, before: int | None) -> ChatPage:
    stored_chats.get(conn, owner, chat_id)
    found = transcript.page(conn, chat_id, limit, before)
    place = history.c.seq
    entries = _entries(conn, chat_id, place.between(int(found.before or 0), before or 2**31 - 1))
    if before and (open_calls := sum(call.result is None for call in _calls(entries))):
        entries += _entries(conn, chat_id, place > before, open_calls)  # A message came while they ran.
    activities = [
        Activity(
            call.reply_id,
            call.call_id,
            call.tool,
            call.arguments,
            call.state,
            call.result and shorten(call.result, SHOWN_RESULT_TOKENS),
        )
        for call in _calls(entries)
    ]
    return ChatPage(found.messages, activities, found.before)


def latest_turns(conn: Connection, owner: str, chat_id: str) -> list[TurnRecord]:
    stored_chats.get(conn, owner, chat_id)
    return transcript.turns_of(conn, chat_id, 200)


def whole_calls(conn: Connection, owner: str, chat_id: str, reply_id: str | None = None) -> list[WholeCall]:
    """The tool calls of one reply or of all, with their results as they were stored."""
    stored_chats.get(conn, owner, chat_id)
    query = select(history.c.entry, history.c.whole).where(history.c.session_id == chat_id).order_by(history.c.seq)
    if reply_id:
        its_turns = select(turns.c.first_seq).where(turns.c.session_id == chat_id)
        first = conn.scalar(its_turns.where(turns.c.reply_id == reply_id).limit(1))
        if first is None:
            raise NotFound("not_found", "This chat has no such reply.")
        last = conn.scalar(its_turns.where(turns.c.first_seq > first).order_by(turns.c.fence).limit(1))
        query = query.where(history.c.seq.between(first + 1, last or 2**31 - 1))
    return _calls((entry, whole) for entry, whole in conn.execute(query))


def _entries(
    conn: Connection, chat_id: str, where: ColumnElement[bool], limit: int | None = None
) -> list[tuple[Entry, None]]:
    query = select(history.c.entry).where(history.c.session_id == chat_id, where).order_by(history.c.seq)
    return [(entry, None) for entry in conn.scalars(query.limit(limit))]


def _calls(entries: Iterable[tuple[Entry, Any]]) -> list[WholeCall]:
    calls, waiting = [], {}
    for entry, whole in entries:
        for made in entry.calls:
            waiting[made.id] = WholeCall(entry.reply_id or "", made.id, made.name, made.arguments)
            calls.append(waiting[made.id])
        if call := waiting.pop(entry.call_id or "", None):
            call.result, call.error = whole["text"] if whole else entry.text, entry.error
            call.data, call.declined = whole and whole["data"], entry.declined
    return calls
