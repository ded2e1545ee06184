"""Finding archives without opening them."""

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, select

from engine.archives.exchange import missing
from engine.base.pages import cut
from engine.store.tables.archives import archives

OF_AGENTS = archives.c.agent.is_not(None)
"""The archives that are the team's to see."""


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


class Archives(Struct, omit_defaults=True):
    archives: list[Archive]
    before: str | None = None


_ARCHIVE = select(*(archives.c[name] for name in Archive.__struct_fields__))


def get(conn: Connection, whose: ColumnElement[bool], session_id: str) -> Archive:
    if row := conn.execute(_ARCHIVE.where(whose, archives.c.id == session_id)).first():
        return Archive(*row)
    raise missing()


def find(conn: Connection, whose: ColumnElement[bool], text: str, limit: int, before: str | None) -> Archives:
    """The archives whose title holds each word of `text`, the latest begun first."""
    words = (archives.c.title_words.contains(word, autoescape=True) for word in text.casefold().split())
    query = _ARCHIVE.where(whose, *words)
    if before:
        query = query.where(archives.c.id < before)
    found = [Archive(*row) for row in conn.execute(query.order_by(archives.c.id.desc()).limit(limit + 1))]
    return Archives(*cut(found, limit))
