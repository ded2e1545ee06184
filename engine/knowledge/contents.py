"""Reading what a base holds."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Select, func, select

from engine.errors import NotFound
from engine.knowledge.bases import Base
from engine.knowledge.versions import named
from engine.store.tables import NOW
from engine.store.tables.knowledge import IS_LIVE, IS_NOT_LIVE, documents, passages


class Document(Struct):
    id: int
    """Of this version."""
    name: str
    """The file's name, or the page's URL."""
    source: str
    """The web source that it came from. Empty for an upload."""
    title: str
    link: str | None
    size: int
    passages: int
    note: str | None
    """What could not be read."""
    digest: str
    updated_at: float
    outdated: bool
    """An earlier release read it less well. Upload it again; a web source's page is fetched anew by itself."""


class Import(Struct):
    name: str
    progress: float
    """From 0 to 1."""


class Hit(Struct):
    document: str
    text: str
    title: str
    heading: str
    link: str | None
    source: str
    position: int
    """Its place in the document, from 0."""
    passages: int
    """How many the document has."""
    base: str = ""
    found_by: tuple[str, ...] = ()
    """`keyword`, `meaning` or both."""


_DOCUMENTS = select(*(documents.c[name] for name in Document.__struct_fields__)).where(IS_LIVE)

HITS: Select[Any] = (
    select(
        passages.c.id,
        documents.c.base_id,
        documents.c.name,
        passages.c.text,
        documents.c.title,
        passages.c.heading,
        func.coalesce(passages.c.link, documents.c.link),
        documents.c.source,
        passages.c.position,
        documents.c.passages,
    )
    .join_from(passages, documents)
    .where(IS_LIVE)
)
"""A passage's id, its base's id, and the fields of a `Hit`."""


def find(conn: Connection, base: Base, source: str, name: str) -> Document | None:
    row = conn.execute(_DOCUMENTS.where(named(base, source, name))).first()
    return Document(*row) if row else None


def get(conn: Connection, base: Base, source: str, name: str) -> Document:
    if document := find(conn, base, source, name):
        return document
    raise NotFound("not_found", f"The knowledge base {base.name!r} has no document named {name!r}.")


def listed(conn: Connection, base: Base, containing: str, offset: int, limit: int, *, outdated: bool) -> list[Document]:
    """Uploads first, then each web source's pages, by name."""
    matches = documents.c.name.icontains(containing, autoescape=True) | documents.c.title.icontains(
        containing, autoescape=True
    )
    query = _DOCUMENTS.where(documents.c.base_id == base.id, matches).order_by(documents.c.source, documents.c.name)
    query = query.where(documents.c.outdated) if outdated else query
    return [Document(*row) for row in conn.execute(query.offset(offset).limit(limit))]


def imports(conn: Connection, base: Base) -> list[Import]:
    query = select(documents.c.name, documents.c.progress).where(documents.c.base_id == base.id, IS_NOT_LIVE)
    running = query.where(documents.c.state == "importing", documents.c.lease_until >= NOW)
    return [Import(*row) for row in conn.execute(running)]


def read(conn: Connection, base: Base, source: str, name: str, start: int, limit: int) -> list[Hit]:
    query = HITS.where(documents.c.id == get(conn, base, source, name).id, passages.c.position >= start)
    rows = conn.execute(query.order_by(passages.c.position).limit(limit))
    return [hit(row, base.name) for row in rows]


def hit(row: Any, base: str, found_by: tuple[str, ...] = ()) -> Hit:
    """The hit for a row of `HITS`."""
    return replace(Hit(*row[2:]), base=base, found_by=found_by)
