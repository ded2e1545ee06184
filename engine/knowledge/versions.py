"""Writing a document: its passages go in a few at a time, unseen, and one transaction makes them live."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from engine.documents.jobs import Found, Packs, Passage
from engine.errors import Conflict
from engine.knowledge import bases, leases
from engine.knowledge.bases import Base
from engine.store.tables import NOW
from engine.store.tables import knowledge as tables
from engine.store.tables.knowledge import IS_LIVE, IS_NOT_LIVE, documents, passages

SWEPT_AT_ONCE = 64

_ADD = insert(passages).returning(passages.c.id)  # RETURNING makes it one statement, and FTS5 flushes after each.


def named(base: Base, source: str, name: str) -> ColumnElement[bool]:
    return (documents.c.base_id == base.id) & (documents.c.source == source) & (documents.c.name == name)


def begin(conn: Connection, base: Base, source: str, name: str, link: str | None, size: int) -> int:
    row = {"base_id": base.id, "source": source, "name": name, "link": link, "size": size, "state": "importing"}
    empty = {"title": "", "digest": "", "passages": 0, "progress": 0, "space": ""}
    statement = insert(documents).values(**row, **empty, lease_until=leases.new_end(), updated_at=NOW)
    version: int = conn.execute(statement.returning(documents.c.id)).scalar_one()
    return version


def hold(conn: Connection, version: int) -> None:
    _change_import(conn, version, lease_until=leases.new_end())


def add(conn: Connection, version: int, progress: float, first: int = 0, batch: list[Passage] | None = None) -> None:
    _change_import(conn, version, progress=progress)
    rows = [
        {"document_id": version, "position": at, "heading": p.heading, "text": p.text, "link": p.link, "terms": p.terms}
        for at, p in enumerate(batch or (), first)
    ]
    if rows:
        conn.execute(_ADD, rows)


def add_packs(conn: Connection, version: int, batch: Packs) -> None:
    hold(conn, version)
    numbered = enumerate(batch.packs, batch.position)
    conn.execute(insert(tables.packs), [{"document_id": version, "position": at, "content": p} for at, p in numbered])


def swap(conn: Connection, base: Base, version: int, found: Found) -> None:
    """Of two imports of one name, the one that began later stays."""
    bases.lock(conn, base)
    languages = found.languages.passages
    new = _change_import(conn, version, title=found.title, digest=found.digest, note=found.note, languages=languages)
    same = named(base, new.source, new.name)
    if conn.scalar(select(documents.c.id).where(same, IS_LIVE, documents.c.id > version)):
        return abandon(conn, version)
    drop(conn, base, same)
    content = {"passages": found.passages, "tables": found.tables or None}
    _change_import(conn, version, state="live", **content, progress=1, lease_until=0, updated_at=NOW)
    return count(conn, base.id, found.passages, languages, found.languages.stemmers)


def abandon(conn: Connection, version: int) -> None:
    conn.execute(update(documents).where(documents.c.id == version, IS_NOT_LIVE).values(state="dropped"))


def abandon_stale(conn: Connection, *, at_once: bool = False) -> None:
    stale = true() if at_once else documents.c.lease_until < NOW
    conn.execute(update(documents).where(IS_NOT_LIVE, stale).values(state="dropped"))


def drop(conn: Connection, base: Base, which: ColumnElement[bool]) -> int:
    """Take live documents out of the base, and give their number."""
    bases.lock(conn, base)
    statement = update(documents).where(documents.c.base_id == base.id, IS_LIVE, which).values(state="dropped")
    if dropped := conn.execute(statement.returning(documents.c.passages, documents.c.languages)).all():
        languages: Counter[str] = Counter()
        for document in dropped:
            languages.subtract(document.languages or {})
        count(conn, base.id, -sum(document.passages for document in dropped), languages)
    return len(dropped)


def count(
    conn: Connection, base_id: int, more: int = 0, languages: Mapping[str, int] = {}, stemmers: Iterable[str] = ()
) -> None:
    """Note a change of what a search can find: by how many passages the base has grown, and in which languages."""
    table = tables.bases
    if row := conn.execute(select(table).where(table.c.id == base_id).with_for_update()).first():
        counted = {
            "revision": row.revision + 1,
            "passages": row.passages + more,
            "languages": dict(Counter(row.languages) + Counter(languages)),
            "stemmers": sorted({*row.stemmers, *stemmers}),
        }
        conn.execute(update(table).where(table.c.id == base_id).values(counted))


def any_not_live(conn: Connection) -> bool:
    return conn.scalar(select(documents.c.id).where(IS_NOT_LIVE).limit(1)) is not None


def sweep_some(conn: Connection, base: Base | None) -> bool:
    """Delete a few passages of dropped versions. Tells whether there may be more."""
    dropped = select(documents.c.id, documents.c.base_id).where(IS_NOT_LIVE, documents.c.state == "dropped").limit(1)
    dropped = dropped.where(documents.c.base_id == base.id) if base else dropped
    if not (version := conn.execute(dropped.with_for_update(skip_locked=True)).first()):
        return False
    some = select(passages.c.id).where(passages.c.document_id == version.id).limit(SWEPT_AT_ONCE)
    if conn.execute(delete(passages).where(passages.c.id.in_(conn.scalars(some).all()))).rowcount < SWEPT_AT_ONCE:
        conn.execute(delete(documents).where(documents.c.id == version.id))
        table = tables.bases  # The deleted passages counted towards how common a word is.
        conn.execute(update(table).where(table.c.id == version.base_id).values(revision=table.c.revision + 1))
    return True


def _change_import(conn: Connection, version: int, **values: Any) -> Any:
    statement = update(documents).where(documents.c.id == version, documents.c.state == "importing").values(values)
    if row := conn.execute(statement.returning(documents.c.source, documents.c.name)).first():
        return row
    raise Conflict("import_abandoned", "The import was interrupted, and has been given up. Try again.")
