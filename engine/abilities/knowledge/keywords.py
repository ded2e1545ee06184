"""BM25 over the database's full-text index. See `engine.documents.terms` for what a term is."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, text

from engine.documents import terms

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]
Postings = tuple[Ids, Scores]
"""The passages that hold a word, and its weight in each."""

MOST_WORDS = 64
MOST_COMPOUNDS = 4
OF_A_PART = 0.5
"""The weight of half a compound, and of a single Chinese character, beside that of a word."""
WORTH_KEEPING = 200
MOST_KEPT = 1_000_000
"""Ids of common words. Each takes 16 bytes."""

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


class Keywords:
    def __init__(self) -> None:
        self._kept: dict[tuple[Any, ...], Postings] = {}
        self._size = 0

    def rank(self, conn: Connection, bases: Sequence[Row[Any]], query: str) -> Postings:
        """Every passage that holds a word of the query, with its score. Some may not be live."""
        if conn.dialect.name == "postgresql":
            conn.execute(_USE_THE_INDEX)
        languages = "".join(sorted({letter for base in bases for letter in base.languages}))
        words = terms.telling_words(query, languages)
        words = sorted(words, key=terms.is_single_character)[:MOST_WORDS]
        weights = {word: OF_A_PART if terms.is_single_character(word) else 1.0 for word in words}
        cuts = [_cuts(word) for word in words if terms.GERMAN in languages and word.isalpha()]
        cuts = [each for each in cuts if each][:MOST_COMPOUNDS]
        found = self._postings(conn, bases, languages, words)
        halves = self._postings(conn, bases, terms.GERMAN, {half for each in cuts for cut in each for half in cut})
        for each in cuts:
            for half in _likeliest(each, halves):
                found.setdefault(half, halves[half])
        total = sum(base.passages for base in bases)
        scored = [
            (ids, levels * weights.get(word, OF_A_PART) * _rarity(len(ids), total))
            for word, (ids, levels) in found.items()
        ]
        ids, scores = _joined(scored)
        unique, places = np.unique(ids, return_inverse=True)
        return unique, np.bincount(places, scores).astype(np.float64)

    def _postings(
        self, conn: Connection, bases: Sequence[Row[Any]], languages: str, words: Iterable[str]
    ) -> dict[str, Postings]:
        keys = {
            word: [(base.id, base.revision, *stem) for base in bases for stem in terms.stems(word, languages)]
            for word in words
        }
        lists = {key: self._kept.get(key) for some in keys.values() for key in some}
        missing = [key for key, kept in lists.items() if kept is None]
        fresh = dict(zip(missing, _look_up(conn, missing), strict=True))
        for key, postings in fresh.items():
            self._keep(key, postings)
        return {word: _joined([lists[key] or fresh[key] for key in some], once=True) for word, some in keys.items()}

    def _keep(self, key: tuple[Any, ...], postings: Postings) -> None:
        if (size := len(postings[0])) >= WORTH_KEEPING:
            if self._size + size > MOST_KEPT:
                self._kept, self._size = {}, 0
            self._kept[key] = postings
            self._size += size


def _look_up(conn: Connection, keys: Sequence[tuple[Any, ...]]) -> Iterable[Postings]:
    if not keys:
        return
    levels = range(len(terms.WEIGHTS))
    wanted = [terms.term(base, letter, level, stem) for base, _, letter, stem in keys for level in levels]
    lists = iter(conn.scalars(_LISTS[conn.dialect.name], {"terms": msgspec.json.encode(wanted).decode()}).all())
    for _ in keys:
        by_level = [(np.fromstring(ids, np.int64, sep=","), weight) for weight in terms.WEIGHTS if (ids := next(lists))]
        yield _joined([(ids, np.full(len(ids), weight)) for ids, weight in by_level])


def _joined(lists: Sequence[Postings], *, once: bool = False) -> Postings:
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


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))


def _cuts(word: str) -> list[tuple[str, str]]:
    shortest = terms.SHORTEST_PART
    return [(word[:at], word[at:]) for at in range(shortest, len(word) - shortest + 1)] if len(word) <= 40 else []


def _likeliest(cuts: Sequence[tuple[str, str]], found: dict[str, Postings]) -> list[str]:
    """The base is the dictionary: a compound is cut where its halves most often stand as words of their own."""

    def alone(half: str) -> int:
        return int(np.count_nonzero(found[half][1] > terms.WEIGHTS[0]))

    best = max(cuts, key=lambda cut: (min(map(alone, cut)), max(len(half) * bool(alone(half)) for half in cut)))
    return list(best) if all(map(alone, best)) else [half for half in best if alone(half) and len(half) > 4]
