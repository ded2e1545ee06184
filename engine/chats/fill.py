"""How full a chat's context is."""

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select, update

from engine.base.text import tokens
from engine.chats import chat_turns, stored_chats
from engine.chats.stored_chats import Chat
from engine.errors import Problem
from engine.store import Query, Store
from engine.store.tables.chats import chats
from engine.store.tables.sessions import history, summaries
from engine.turns.context import size

_TOOL_TOKENS = Query(select(chats.c.tool_tokens).where(chats.c.session_id == bindparam("chat")))


class Fill(Struct):
    tokens: int
    """An estimate for the summary, the messages after it, and the tools that the latest turn was offered."""
    window: int
    summarised: bool


def measure(conn: Connection, chat: Chat, cursor: int) -> Fill | None:
    try:
        window = stored_chats.profile_of(conn, chat).context_window
    except Problem:
        return None
    summary = conn.scalar(select(summaries.c.text).where(summaries.c.session_id == chat.session_id)) or ""
    recent = select(history.c.entry).where(history.c.session_id == chat.session_id, history.c.seq > cursor)
    used = size([entry for entry in conn.scalars(recent) if entry.role != "superseded"])
    return Fill(
        used + tokens(chat_turns.PERSONA + summary) + _tool_tokens(conn, chat.session_id), window, bool(summary)
    )


async def note_tools(store: Store, chat_id: str, count: int) -> None:
    """Store the tokens of a turn's tools, so that opening a chat need not wait for servers to list them."""
    if await store.read(_tool_tokens, chat_id) != count:
        change = update(chats).where(chats.c.session_id == chat_id).values(tool_tokens=count)
        await store.write(lambda conn: conn.execute(change))


def _tool_tokens(conn: Connection, chat_id: str) -> int:
    return sum(count for (count,) in _TOOL_TOKENS(conn, {"chat": chat_id}))
