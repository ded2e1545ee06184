"""Gives the passages that an earlier release stored today's terms. Their old terms find them until then.

A migration asks for this by setting a document's `languages` to null.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.knowledge import versions
from engine.knowledge.bulk import Bulk
from engine.store.tables.knowledge import IS_LIVE, documents, passages

log = logging.getLogger(__name__)

READ_AT_ONCE = 500
WRITTEN_AT_ONCE = 32

_WAITS = documents.c.languages.is_(None)
_NEW_TERMS = update(passages).where(passages.c.id == bindparam("passage")).values(terms=bindparam("new"))


def waiting(conn: Connection, after: int = 0) -> Sequence[Any]:
    query = select(documents.c.id, documents.c.base_id, documents.c.title).where(IS_LIVE, _WAITS)
    return conn.execute(query.where(documents.c.id > after).order_by(documents.c.id).limit(100)).all()


async def index_anew(bulk: Bulk, workers: Workers) -> None:
    after = 0
    while some := await bulk.store.read(waiting, after):
        for document in some:
            try:
                await _index(bulk, workers, document)
            except (Invalid, TooLarge) as error:
                log.warning("The document %r keeps its terms until the next start: %s", document.title, error)
        after = some[-1].id


async def _index(bulk: Bulk, workers: Workers, document: Row[Any]) -> None:
    counts: Counter[str] = Counter()
    after = -1
    while rows := await bulk.store.read(_passages, document.id, after):
        job = jobs.Index(document.base_id, document.title, [jobs.Passage(row.heading, row.text) for row in rows])
        indexed = await workers.ask(job, jobs.Indexed)
        changes = [{"passage": row.id, "new": terms} for row, terms in zip(rows, indexed.terms, strict=True)]
        for start in range(0, len(changes), WRITTEN_AT_ONCE):
            some = changes[start : start + WRITTEN_AT_ONCE]
            await bulk.write(_change_terms, document.base_id, indexed.languages.stemmers, some)
        counts.update(indexed.languages.passages)
        after = rows[-1].position
    await bulk.write(_finish, document, dict(counts))


def _passages(conn: Connection, document: int, after: int) -> Sequence[Any]:
    query = select(passages.c.id, passages.c.position, passages.c.heading, passages.c.text)
    query = query.join_from(passages, documents).where(documents.c.id == document, IS_LIVE, passages.c.position > after)
    return conn.execute(query.order_by(passages.c.position).limit(READ_AT_ONCE)).all()


def _change_terms(conn: Connection, base_id: int, stemmers: list[str], changes: list[dict[str, Any]]) -> None:
    versions.count(conn, base_id, stemmers=stemmers)
    conn.execute(_NEW_TERMS, changes)


def _finish(conn: Connection, document: Row[Any], languages: dict[str, int]) -> None:
    versions.count(conn, document.base_id)  # It takes the base's lock, which comes before a document's.
    statement = update(documents).where(documents.c.id == document.id, IS_LIVE, _WAITS)
    if conn.execute(statement.values(languages=languages)).rowcount:
        versions.count(conn, document.base_id, languages=languages)
