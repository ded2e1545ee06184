"""BM25 over the database's full-text index. See `engine.documents.terms` for what a term is."""

import math
import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from cachetools import LRUCache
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
LARGEST_WITH_FUNCTION_WORDS = 10_000
"""Words such as "how" refine the order, but in a base of more passages their lists take too long to read."""
WORTH_KEEPING = 200
MOST_KEPT = 1_000_000
"""The most passage ids that are cached for common words. Each takes 16 bytes."""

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
    """Names the postings of one stem, as long as its base stays the same."""

    base: int
    revision: int
    language: str
    stem: str


class Keywords:
    def __init__(self) -> None:
        self._kept: LRUCache[Key, Postings] = LRUCache(MOST_KEPT, getsizeof=lambda postings: len(postings[0]))
        self._keeping = threading.Lock()

    def rank(self, conn: Connection, bases: Sequence[Row[Any]], query: str) -> Postings:
        """Every passage that holds a telling word of the query, with its score. Some may not be live."""
        if conn.dialect.name == "postgresql":
            conn.execute(_USE_THE_INDEX)
        languages = "".join(sorted({letter for base in bases for letter in base.languages}))
        total = sum(base.passages for base in bases)
        telling = terms.telling_words(query, languages)
        words = sorted(telling, key=terms.is_single_character)[:MOST_WORDS]
        weights = {word: OF_A_PART if terms.is_single_character(word) else 1.0 for word in words}
        found = self._postings(conn, bases, languages, words)
        if terms.GERMAN in languages:
            found = self._halves(conn, bases, words) | found
        ids, scores = _summed(
            _scored(postings, weights.get(word, OF_A_PART), total) for word, postings in found.items()
        )
        if len(ids) > 1 and total <= LARGEST_WITH_FUNCTION_WORDS:
            function_words = [word for word in dict.fromkeys(terms.words(query)) if word not in telling][:MOST_WORDS]
            for postings in self._postings(conn, bases, languages, function_words).values():
                with_word, more = _scored(postings, 1.0, total)
                _, here, there = np.intersect1d(ids, with_word, assume_unique=True, return_indices=True)
                scores[here] += more[there]
        return ids, scores

    def _halves(self, conn: Connection, bases: Sequence[Row[Any]], words: Sequence[str]) -> dict[str, Postings]:
        """The parts of those words that seem to be German compounds."""
        compounds = [cuts for word in words if word.isalpha() and (cuts := _cuts(word))][:MOST_COMPOUNDS]
        halves = self._postings(conn, bases, terms.GERMAN, {half for cuts in compounds for cut in cuts for half in cut})
        return {half: halves[half] for cuts in compounds for half in _likeliest(cuts, halves)}

    def _postings(
        self, conn: Connection, bases: Sequence[Row[Any]], languages: str, words: Iterable[str]
    ) -> dict[str, Postings]:
        keys = {
            word: [Key(base.id, base.revision, *stem) for base in bases for stem in terms.stems(word, languages)]
            for word in words
        }
        wanted = {key for some in keys.values() for key in some}
        with self._keeping:
            lists = {key: self._kept[key] for key in wanted if key in self._kept}
        missing = list(wanted - lists.keys())
        fresh = dict(zip(missing, _look_up(conn, missing), strict=True))
        with self._keeping:
            self._kept.update({key: each for key, each in fresh.items() if WORTH_KEEPING <= len(each[0]) <= MOST_KEPT})
        lists |= fresh
        return {word: _joined([lists[key] for key in some], once=True) for word, some in keys.items()}


def _look_up(conn: Connection, keys: Sequence[Key]) -> Iterable[Postings]:
    if not keys:
        return
    levels = range(len(terms.WEIGHTS))
    wanted = [terms.term(key.base, key.language, level, key.stem) for key in keys for level in levels]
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


def _scored(postings: Postings, weight: float, total: int) -> Postings:
    ids, weights = postings
    rarity = math.log(1 + (max(total - len(ids), 0) + 0.5) / (len(ids) + 0.5))
    return ids, weights * weight * rarity


def _summed(lists: Iterable[Postings]) -> Postings:
    ids, scores = _joined(list(lists))
    unique, places = np.unique(ids, return_inverse=True)
    return unique, np.bincount(places, scores).astype(np.float64)


def _cuts(word: str) -> list[tuple[str, str]]:
    shortest = terms.SHORTEST_PART
    return [(word[:at], word[at:]) for at in range(shortest, len(word) - shortest + 1)] if len(word) <= 40 else []


def _likeliest(cuts: Sequence[tuple[str, str]], found: dict[str, Postings]) -> list[str]:
    """The base is the dictionary: a compound is cut where its halves most often stand as words of their own."""

    def alone(half: str) -> int:
        return int(np.count_nonzero(found[half][1] > terms.WEIGHTS[0]))

    best = max(cuts, key=lambda cut: (min(map(alone, cut)), max(len(half) * bool(alone(half)) for half in cut)))
    return list(best) if all(map(alone, best)) else [half for half in best if alone(half) and len(half) > 4]
