"""Which passages hold each term: asked of the database's full-text index or, for a small base in use, of memory."""

import threading
from collections.abc import Sequence

import msgspec
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select, text

from engine.knowledge.states import State
from engine.store import Query
from engine.store.tables.knowledge import IS_LIVE, documents, passages

Ids = NDArray[np.int64]

MOST_PASSAGES_IN_MEMORY = 5_000
MOST_BYTES_IN_MEMORY = 16 * 2**20
TERMS_FOR_A_PASSAGE = 2
"""Asking the database for so many terms costs as much as loading one passage."""

_LISTS = {
    "sqlite": text(
        """SELECT (SELECT group_concat(rowid) FROM knowledge_passages_fts WHERE knowledge_passages_fts MATCH value)
           FROM json_each(:terms) ORDER BY key"""
    ),
    "postgresql": text(
        """SELECT (SELECT string_agg(id::text, ',') FROM knowledge_passages WHERE terms_fts @@ value::tsquery)
           FROM json_array_elements_text(CAST(CAST(:terms AS text) AS json)) WITH ORDINALITY ORDER BY ordinality"""
    ),
}
_USE_THE_INDEX = text("SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)")
_ALL_TERMS = Query(
    select(passages.c.id, passages.c.terms)
    .join_from(passages, documents)
    .where(documents.c.base_id == bindparam("base"), IS_LIVE)
)


class Loaded:
    """A base's terms as sorted hashes, each beside a passage that holds it."""

    def __init__(self, conn: Connection, base_id: int) -> None:
        rows = _ALL_TERMS(conn, {"base": base_id})
        each = [np.fromiter(map(hash, terms.split()), np.int64) for _, terms in rows]
        hashes = np.concatenate([np.empty(0, np.int64), *each])
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._ids = np.repeat(np.array([row[0] for row in rows], np.int64), list(map(len, each)))[order]
        self.size = 1000 + 2 * hashes.nbytes

    def lists(self, wanted: Sequence[str]) -> dict[int, Ids]:
        hashes = np.fromiter(map(hash, wanted), np.int64)
        starts, ends = self._hashes.searchsorted(hashes), self._hashes.searchsorted(hashes, "right")
        return {at: self._ids[starts[at] : ends[at]].copy() for at in np.flatnonzero(ends > starts).tolist()}


class TermIndex:
    """A base is loaded once its look-ups have cost as much as that does, so one that keeps changing never is."""

    def __init__(self) -> None:
        self._loaded = LRUCache[tuple[int, int], Loaded](MOST_BYTES_IN_MEMORY, getsizeof=lambda each: each.size)
        self._asked = LRUCache[tuple[int, int], int](1000)
        self._lock = threading.Lock()

    def lists(self, conn: Connection, base: State, wanted: Sequence[str]) -> dict[int, Ids]:
        """The passages of each term that has any, by the term's place in `wanted`."""
        if loaded := self._in_memory(conn, base, len(wanted)):
            return loaded.lists(wanted)
        if conn.dialect.name == "postgresql":
            conn.execute(_USE_THE_INDEX)
        found = conn.scalars(_LISTS[conn.dialect.name], {"terms": msgspec.json.encode(wanted).decode()})
        return {at: np.fromstring(ids, np.int64, sep=",") for at, ids in enumerate(found.all()) if ids}

    def _in_memory(self, conn: Connection, base: State, terms: int) -> Loaded | None:
        key = base.id, base.revision
        with self._lock:
            if key in self._loaded or base.passages > MOST_PASSAGES_IN_MEMORY:
                return self._loaded.get(key)
            asked = self._asked.get(key, 0)
            is_due = asked > base.passages * TERMS_FOR_A_PASSAGE
            self._asked[key] = 0 if is_due else asked + terms
        if not is_due:
            return None
        loaded = Loaded(conn, base.id)
        with self._lock:
            if loaded.size <= MOST_BYTES_IN_MEMORY:
                self._loaded[key] = loaded
        return loaded
