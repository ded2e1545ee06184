"""Finding archives without opening them."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Select, select

from engine.archives.exchange import missing
from engine.archives.format import SUFFIX
from engine.base.pages import cut
from engine.store.tables.archives import archives


class Archive(Struct):
    id: str
    """The session's or chat's."""
    title: str
    agent: str | None
    channel: str
    size: int
    """In bytes."""
    created_at: float
    updated_at: float
    archived_at: float

    @property
    def file_name(self) -> str:
        return self.id + SUFFIX


class Archives(Struct, omit_defaults=True):
    archives: list[Archive]
    before: str | None = None


_ARCHIVE = select(*(archives.c[name] for name in Archive.__struct_fields__))


def get(conn: Connection, session_id: str, owner: str | None) -> Archive:
    if row := conn.execute(_visible_to(owner).where(archives.c.id == session_id)).first():
        return Archive(*row)
    raise missing()


def find(conn: Connection, owner: str | None, agent: str | None, text: str, limit: int, before: str | None) -> Archives:
    """The archives whose title holds each word of `text`, the latest begun first."""
    words = (archives.c.title_words.contains(word, autoescape=True) for word in text.casefold().split())
    query = _visible_to(owner).where(*words)
    if agent:
        query = query.where(archives.c.agent == agent)
    if before:
        query = query.where(archives.c.id < before)
    found = [Archive(*row) for row in conn.execute(query.order_by(archives.c.id.desc()).limit(limit + 1))]
    return Archives(*cut(found, limit))


def _visible_to(owner: str | None) -> Select[*tuple[Any, ...]]:
    """An account's own archived chats or, without an owner, the agents' archives, which the whole team may see."""
    return _ARCHIVE.where(archives.c.agent.is_not(None) if owner is None else archives.c.owner == owner)
