"""Search by meaning. A process keeps only the signs of the vectors in memory, and reads the nearest ones whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from engine.knowledge import bases
from engine.knowledge.bases import Base
from engine.store.tables import NOW
from engine.store.tables.knowledge import IS_LIVE, documents, passages, vectors

Floats = NDArray[np.float32]

READ_WHOLE = 400
LOADED_AT_ONCE = 2000
EMBEDDED_AT_ONCE = 32
LEASE_SECONDS = 180
"""How long a document is left to the process that embeds it, which is also the pause after a failure."""

_OF_BASE = (vectors.c.base_id == bindparam("base")) & (vectors.c.space == bindparam("space"))
_NEWER = select(vectors.c.id, vectors.c.passage_id, vectors.c.vector).where(_OF_BASE, vectors.c.id > bindparam("after"))
_NEWER = _NEWER.order_by(vectors.c.id).limit(LOADED_AT_ONCE)
_WHOLE = select(vectors.c.passage_id, vectors.c.vector, vectors.c.space).where(
    vectors.c.passage_id.in_(bindparam("ids", expanding=True))
)


@dataclass
class Signs:
    """The signs of one base's vectors, in one space."""

    space: str
    last: int = 0
    ids: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    bits: NDArray[np.uint64] | None = None
    """One row for each 64 dimensions, and one column for each passage."""

    def extend(self, rows: Sequence[Any]) -> None:
        bits = _signs(_matrix([row.vector for row in rows])).T
        self.bits = np.ascontiguousarray(bits) if self.bits is None else np.concatenate((self.bits, bits), axis=1)
        self.ids = np.concatenate((self.ids, [row.passage_id for row in rows]))
        self.last = rows[-1].id

    def nearest(self, query: Floats) -> list[int]:
        if self.bits is None or len(self.ids) <= READ_WHOLE:
            return list(self.ids.tolist())
        distances = np.zeros(len(self.ids), np.uint16)
        for row, word in zip(self.bits, _signs(query[None])[0], strict=False):
            distances += np.bitwise_count(row ^ word)
        return list(self.ids[np.argpartition(distances, READ_WHOLE)[:READ_WHOLE]].tolist())


def newer(conn: Connection, base: Base, signs: Signs) -> Sequence[Any]:
    return conn.execute(_NEWER, {"base": base.id, "space": signs.space, "after": signs.last}).all()


def similarities(conn: Connection, ids: list[int], space: str, query: Floats) -> dict[int, float]:
    """The cosines, by passage. One that has been deleted is left out."""
    rows = [row for row in conn.execute(_WHOLE, {"ids": ids}) if row[2] == space and len(row[1]) == len(query)]
    if not rows:
        return {}
    matrix = _matrix([row[1] for row in rows]).astype(np.float32)
    lengths = np.linalg.norm(matrix, axis=1) * np.linalg.norm(query) + 1e-9
    return dict(zip((row[0] for row in rows), ((matrix * query).sum(axis=1) / lengths).tolist(), strict=True))


def waiting(conn: Connection, base: Base, space: str) -> list[int]:
    """Documents that lack vectors, and that nobody is embedding."""
    other = (documents.c.space < space) | (documents.c.space > space)  # An index can serve this, and not `<>`.
    query = select(documents.c.id).where(documents.c.base_id == base.id, IS_LIVE, other, documents.c.lease_until < NOW)
    return list(conn.scalars(query.limit(100)))


def claim(conn: Connection, document: int, space: str) -> bool:
    free = (documents.c.id == document) & (documents.c.space != space) & (documents.c.lease_until < NOW)
    statement = update(documents).where(free, IS_LIVE).values(lease_until=NOW + LEASE_SECONDS, space="")
    return bool(conn.execute(statement).rowcount)


def lacking(conn: Connection, document: int, space: str, after: int) -> Sequence[Any]:
    """The document's next passages that have no vector in this space."""
    has_one = (vectors.c.passage_id == passages.c.id) & (vectors.c.space == space)
    columns = (passages.c.id, passages.c.position, documents.c.title, passages.c.heading, passages.c.text)
    query = select(*columns).join_from(passages, documents).outerjoin(vectors, has_one).where(vectors.c.id.is_(None))
    query = query.where(passages.c.document_id == document, passages.c.position > after, IS_LIVE)
    return conn.execute(query.order_by(passages.c.position).limit(EMBEDDED_AT_ONCE)).all()


def add(conn: Connection, base: Base, document: int, space: str, ids: list[int], values: Floats) -> None:
    bases.lock(conn, base)  # So that vectors commit in the order of their ids, and `newer` misses none.
    renewed = update(documents).where(documents.c.id == document, IS_LIVE).values(lease_until=NOW + LEASE_SECONDS)
    if conn.execute(renewed).rowcount:
        small = np.rint(values * 127 / (np.abs(values).max(axis=1, keepdims=True) + 1e-12)).astype(np.int8)
        conn.execute(delete(vectors).where(vectors.c.passage_id.in_(ids)))
        shared = {"base_id": base.id, "space": space}
        rows = [{**shared, "passage_id": each, "vector": row.tobytes()} for each, row in zip(ids, small, strict=True)]
        conn.execute(insert(vectors), rows)


def finish(conn: Connection, base: Base, document: int, space: str) -> None:
    bases.note_embedding_problem(conn, base, None)
    conn.execute(update(documents).where(documents.c.id == document).values(space=space, lease_until=0))


def _matrix(rows: list[bytes]) -> NDArray[np.int8]:
    size = len(rows[0])  # A server may have put another model behind the same name.
    return np.frombuffer(b"".join(row[:size].ljust(size, b"\0") for row in rows), np.int8).reshape(len(rows), size)


def _signs(matrix: NDArray[Any]) -> NDArray[np.uint64]:
    return np.packbits(np.pad(matrix > 0, ((0, 0), (0, -matrix.shape[1] % 64))), axis=1).view(np.uint64)
