"""Which passages hold a word: read from the database's full-text index, and kept while the base stays the same."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, text

from engine.documents import terms
from engine.documents.terms import Stemmers

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]
Postings = tuple[Ids, Scores]
"""The passages that hold a word, and its weight in each."""

MOST_KEPT_BYTES = 16 * 2**20
"""For the postings of the words that were asked for last."""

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


class Key(NamedTuple):
    """Names the postings of one word, as long as its base stays the same."""

    base: int
    revision: int
    stemmers: Stemmers
    word: str


class PostingsCache:
    def __init__(self) -> None:
        self._kept: LRUCache[Key, Postings] = LRUCache(MOST_KEPT_BYTES, getsizeof=_bytes)
        self._keeping = threading.Lock()

    def of(
        self, conn: Connection, bases: Sequence[Row[Any]], words: Iterable[str], only: str | None = None
    ) -> dict[str, Postings]:
        """By each base's own stemmers, or by `only` this one."""
        states = [(base.id, base.revision, (only,) if only else tuple(base.stemmers)) for base in bases]
        keys = {word: [Key(*state, word) for state in states] for word in words}
        wanted = [key for some in keys.values() for key in some]
        with self._keeping:
            lists = {key: self._kept[key] for key in wanted if key in self._kept}
        if missing := [key for key in wanted if key not in lists]:
            fresh = dict(zip(missing, _look_up(conn, missing), strict=True))
            with self._keeping:
                self._kept.update({key: each for key, each in fresh.items() if _bytes(each) <= MOST_KEPT_BYTES})
            lists |= fresh
        return {word: joined([lists[key] for key in some]) for word, some in keys.items()}


def _look_up(conn: Connection, keys: Sequence[Key]) -> Iterable[Postings]:
    if conn.dialect.name == "postgresql":
        conn.execute(_USE_THE_INDEX)
    stems = [terms.stems(key.word, key.stemmers) for key in keys]
    wanted = [
        terms.term(key.base, stemmer, level, stem)
        for key, some in zip(keys, stems, strict=True)
        for stemmer, stem in some
        for level in range(len(terms.WEIGHTS))
    ]
    lists = iter(conn.scalars(_LISTS[conn.dialect.name], {"terms": msgspec.json.encode(wanted).decode()}).all())
    for some in stems:
        weights = terms.WEIGHTS * len(some)
        by_level = [(np.fromstring(ids, np.int64, sep=","), weight) for weight in weights if (ids := next(lists))]
        yield joined([(ids, np.full(len(ids), weight)) for ids, weight in by_level], once=len(some) > 1)


def _bytes(postings: Postings) -> int:
    """With the key and the arrays' own size, so that words that nothing holds count too."""
    return 600 + postings[0].nbytes + postings[1].nbytes


def joined(lists: Sequence[Postings], *, once: bool = False) -> Postings:
    """With `once`, a passage that several lists hold keeps only its highest weight."""
    lists = [each for each in lists if len(each[0])]
    if len(lists) < 2:
        return lists[0] if lists else (np.empty(0, np.int64), np.empty(0))
    ids, weights = np.concatenate([each[0] for each in lists]), np.concatenate([each[1] for each in lists])
    if not once:
        return ids, weights
    order = np.argsort(-weights, kind="stable")
    unique, first = np.unique(ids[order], return_index=True)
    return unique, weights[order][first]
