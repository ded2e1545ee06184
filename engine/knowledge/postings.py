"""Which passages hold a word, with its weight in each. That is kept while the base stays the same."""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection

from engine.documents import terms
from engine.documents.terms import Stemmers
from engine.knowledge.states import State
from engine.knowledge.term_index import Ids, TermIndex

Scores = NDArray[np.float64]
Postings = tuple[Ids, Scores]
"""The passages that hold a word, and its weight in each."""

MOST_KEPT_BYTES = 16 * 2**20
"""For the postings of the words that were asked for last."""

_NONE: Postings = np.empty(0, np.int64), np.empty(0)


class Key(NamedTuple):
    """Names the postings of one word, as long as its base stays the same."""

    base: int
    revision: int
    stemmers: Stemmers
    word: str


class PostingsCache:
    def __init__(self) -> None:
        self._index = TermIndex()
        self._kept: LRUCache[Key, Postings] = LRUCache(MOST_KEPT_BYTES, getsizeof=_bytes)
        self._keeping = threading.Lock()

    def of(
        self, conn: Connection, bases: Sequence[State], words: Iterable[str], only: str | None = None
    ) -> dict[str, Postings]:
        """By each base's own stemmers, or by `only` this one."""
        words = list(dict.fromkeys(words))
        each = [self._of_base(conn, base, words, (only,) if only else tuple(base.stemmers)) for base in bases]
        return each[0] if len(each) == 1 else {word: joined([found[word] for found in each]) for word in words}

    def _of_base(self, conn: Connection, base: State, words: list[str], stemmers: Stemmers) -> dict[str, Postings]:
        keys = [Key(base.id, base.revision, stemmers, word) for word in words]
        with self._keeping:
            lists = {key.word: self._kept[key] for key in keys if key in self._kept}
        if missing := [key for key in keys if key.word not in lists]:
            fresh = dict(zip(missing, self._look_up(conn, base, missing), strict=True))
            with self._keeping:
                self._kept.update({key: each for key, each in fresh.items() if _bytes(each) <= MOST_KEPT_BYTES})
            lists |= {key.word: each for key, each in fresh.items()}
        return {word: lists[word] for word in words}

    def _look_up(self, conn: Connection, base: State, keys: Sequence[Key]) -> list[Postings]:
        stems = [terms.stems(key.word, key.stemmers) for key in keys]
        owners = [place for place, some in enumerate(stems) for _ in some]
        wanted = [
            term for some in stems for stemmer, stem in some for term in terms.at_all_levels(base.id, stemmer, stem)
        ]
        by_level: list[list[Postings]] = [[] for _ in keys]
        for at, ids in self._index.lists(conn, base, wanted).items():
            stem, level = divmod(at, len(terms.WEIGHTS))
            by_level[owners[stem]].append((ids, np.full(len(ids), terms.WEIGHTS[level])))
        return [joined(lists, once=len(some) > 1) for lists, some in zip(by_level, stems, strict=True)]


def _bytes(postings: Postings) -> int:
    """With the key and the arrays' own size, so that words that nothing holds count too."""
    return 600 + postings[0].nbytes + postings[1].nbytes


def joined(lists: Sequence[Postings], *, once: bool = False) -> Postings:
    """With `once`, a passage that several lists hold keeps only its highest weight."""
    lists = [each for each in lists if len(each[0])]
    if len(lists) < 2:
        return lists[0] if lists else _NONE
    ids, weights = np.concatenate([each[0] for each in lists]), np.concatenate([each[1] for each in lists])
    if not once:
        return ids, weights
    order = np.argsort(-weights, kind="stable")
    unique, first = np.unique(ids[order], return_index=True)
    return unique, weights[order][first]
