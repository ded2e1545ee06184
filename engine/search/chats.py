"""Lists and searches one account's chats."""

from msgspec import Struct
from sqlalchemy import Connection, select

from engine.errors import Invalid
from engine.search.session_search import MOST_TERMS, excerpt, matching
from engine.search.words import private, words
from engine.store.tables.chats import chats
from engine.store.tables.sessions import messages, sessions

MOST_HITS = 2000
"""A search reads so many of the newest matching messages."""


class ListedChat(Struct):
    id: str
    title: str
    updated_at: float
    busy: bool
    """Whether a turn runs or waits."""
    excerpt: str | None = None
    """From the latest message that matches."""


class Chats(Struct, omit_defaults=True):
    chats: list[ListedChat]
    before: str | None = None


def find(conn: Connection, owner: str, text: str, limit: int, before: str | None) -> Chats:
    columns = (sessions.c.id, chats.c.title, sessions.c.updated_at, sessions.c.reply_id.is_not(None))
    query = select(*columns).join(sessions).where(chats.c.owner == owner)
    query = query.order_by(sessions.c.updated_at.desc(), sessions.c.id.desc())
    if before:
        time, chat_id = _place(before)
        query = query.where(
            (sessions.c.updated_at < time) | (sessions.c.updated_at == time) & (sessions.c.id < chat_id)
        )
    wanted, terms = text.casefold().split(), words(text)[:MOST_TERMS]
    hits = _hits(conn, owner, terms) if terms else {}
    listed = (ListedChat(*row) for row in conn.execute(query if wanted else query.limit(limit + 1)))
    found = [chat for chat in listed if chat.id in hits or all(word in chat.title.casefold() for word in wanted)]
    shown = found[:limit]
    for chat in shown:
        if number := hits.get(chat.id):
            chat.excerpt = excerpt(conn.scalar(select(messages.c.text).where(messages.c.number == number)) or "", terms)
    return Chats(shown, f"{shown[-1].updated_at!r},{shown[-1].id}" if len(found) > limit else None)


def _hits(conn: Connection, owner: str, terms: list[str]) -> dict[str, int]:
    """By chat, the number of its latest matching message."""
    number, matches = matching(conn, private(owner, terms))
    query = select(number, messages.c.session_id).join(messages, messages.c.number == number).where(matches)
    newest = conn.execute(query.order_by(number.desc()).limit(MOST_HITS)).all()
    return {chat_id: found for found, chat_id in reversed(newest)}


def _place(before: str) -> tuple[float, str]:
    time, _, chat_id = before.partition(",")
    try:
        return float(time), chat_id
    except ValueError:
        raise Invalid("invalid_request", "before: must come from an earlier answer") from None
