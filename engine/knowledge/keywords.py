"""BM25 over the database's full-text index. See `engine.documents.terms` for what a term is."""

import math
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, text

from engine.documents import spelling, terms
from engine.documents.terms import Stemmers

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]
Postings = tuple[Ids, Scores]
"""The passages that hold a word, and its weight in each."""

MOST_WORDS = 64
MOST_COMPOUNDS = 4
MOST_SENTENCES = 8
OF_A_PART = 0.5
"""The weight of a part of a word, of a single Chinese character and of two words as one, beside that of a word."""
OF_A_NUMBER = 1.5
"""The weight of a part number's pieces as one word. It must outweigh the same pieces standing apart."""
LARGEST_WITH_FUNCTION_WORDS = 10_000
"""Words such as "how" refine the order, but in a base of more passages their lists take too long to read."""
MOST_KEPT_BYTES = 16 * 2**20
"""For the postings of the words that were asked for last."""
LEADERS = 5
"""For each sentence, since the best may not be live."""

_SENTENCE_END = re.compile(r"(?<=[.!?؟।])\s+(?![\da-z])|(?<=[?。！？\n])")
_CAPITALS = re.compile(r"(?<=\w )(?!I\b)[A-Z]+\b(?!['’])")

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


class Ranking(NamedTuple):
    ids: Ids
    """Every passage that holds a telling word of the query. Some may not be live."""
    scores: Scores
    leaders: list[list[int]]
    """The few best passages for each sentence on its own. The sentence that is matched best comes first."""


class Keywords:
    def __init__(self) -> None:
        self._kept: LRUCache[Key, Postings] = LRUCache(MOST_KEPT_BYTES, getsizeof=_bytes)
        self._keeping = threading.Lock()

    def rank(self, conn: Connection, bases: Sequence[Row[Any]], query: str) -> Ranking:
        total = sum(base.passages for base in bases)
        stemmers = {code for base in bases for code in base.stemmers}
        look_up = partial(self._postings, conn, bases)
        idle = _idle_words(query, stemmers)
        sentences = [_weighted_words(sentence, idle) for sentence in _SENTENCE_END.split(query)]
        weights = {word: weight for words in sentences for word, weight in words.items()}
        written = dict.fromkeys(spelling.written(query))
        telling = sorted((word for word in weights if word in written), key=terms.is_single_character)[:MOST_WORDS]
        respelled = sorted((word for word in weights if word not in written), key=str.isalpha)[:MOST_WORDS]
        found = look_up([*telling, *respelled])
        if terms.GERMAN in stemmers:
            found = _halves(partial(look_up, only=terms.GERMAN), telling) | found
        scored = {word: _scored(each, weights.get(word, OF_A_PART), total) for word, each in found.items()}
        ids, scores = _summed(scored.values())
        if len(ids) > 1 and total <= LARGEST_WITH_FUNCTION_WORDS:
            for postings in look_up([word for word in written if word not in weights][:MOST_WORDS]).values():
                _add(scores, ids, _scored(postings, 1.0, total))
        by_sentence = [[scored[word] for word in words if word in scored] for words in sentences]
        return Ranking(ids, scores, _leaders((ids, scores), by_sentence))

    def _postings(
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
        return {word: _joined([lists[key] for key in some]) for word, some in keys.items()}


def _idle_words(query: str, stemmers: Iterable[str]) -> frozenset[str]:
    """The query's function words. Capitals within a sentence, as in "size S" and "the US", make a word none."""
    stressed = () if query.isupper() else map(str.lower, _CAPITALS.findall(query))
    return terms.function_words(set(terms.words(query)), stemmers).difference(stressed)


def _weighted_words(sentence: str, idle: frozenset[str]) -> dict[str, float]:
    """The telling words, and the other ways of writing them."""

    def tells(word: str) -> bool:
        return spelling.plain(word.lower()) not in idle

    written = spelling.written(sentence)
    weights = {piece: OF_A_PART for word in written for piece in spelling.pieces(word) if len(piece) > 1}
    weights |= {word: OF_A_PART if word.isalpha() else OF_A_NUMBER for word in spelling.joined(sentence, tells)}
    weights |= {word: OF_A_PART if terms.is_single_character(word) else 1.0 for word in written}
    return {word: weight for word, weight in weights.items() if tells(word)}


def _leaders(whole: Postings, sentences: Sequence[Sequence[Postings]]) -> list[list[int]]:
    """Among passages that match a sentence equally well, the whole query decides."""
    ids, scores = whole
    matched = [lists for lists in sentences if any(len(each[0]) for each in lists)][-MOST_SENTENCES:]
    leaders = []
    for lists in matched:
        own = scores / 1000
        for postings in lists if len(matched) > 1 else ():
            _add(own, ids, postings)
        best = best_of(own, LEADERS)
        leaders.append((own[best[0]], ids[best].tolist()))
    return [best for _, best in sorted(leaders, reverse=True)]


def best_of(scores: Scores, count: int) -> Ids:
    """The places of the highest scores, in their order."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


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
        yield _joined([(ids, np.full(len(ids), weight)) for ids, weight in by_level], once=len(some) > 1)


def _bytes(postings: Postings) -> int:
    """With the key and the arrays' own size, so that words that nothing holds count too."""
    return 600 + postings[0].nbytes + postings[1].nbytes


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
    return ids, weights * (weight * rarity)


def _add(scores: Scores, ids: Ids, postings: Postings) -> None:
    """Raise the scores of those of the sorted `ids` that the postings hold."""
    places = np.searchsorted(ids[:-1], postings[0])
    held = ids[places] == postings[0]
    scores[places[held]] += postings[1][held]


def _summed(lists: Iterable[Postings]) -> Postings:
    ids, scores = _joined(list(lists))
    unique, places = np.unique(ids, return_inverse=True)
    return unique, np.bincount(places, scores).astype(np.float64)


def _halves(look_up: Callable[[Iterable[str]], dict[str, Postings]], words: Sequence[str]) -> dict[str, Postings]:
    """The parts of those words that seem to be German compounds."""
    compounds = [cuts for word in words if word.isalpha() and (cuts := _cuts(word))][:MOST_COMPOUNDS]
    halves = look_up({half for cuts in compounds for cut in cuts for half in cut})
    return {half: halves[half] for cuts in compounds for half in _likeliest(cuts, halves)}


def _cuts(word: str) -> list[tuple[str, str]]:
    shortest = terms.SHORTEST_PART
    return [(word[:at], word[at:]) for at in range(shortest, len(word) - shortest + 1)] if len(word) <= 40 else []


def _likeliest(cuts: Sequence[tuple[str, str]], found: dict[str, Postings]) -> list[str]:
    """The base is the dictionary: a compound is cut where its halves most often stand as words of their own."""

    def alone(half: str) -> int:
        return int(np.count_nonzero(found[half][1] > terms.WEIGHTS[0]))

    best = max(cuts, key=lambda cut: (min(map(alone, cut)), max(len(half) * bool(alone(half)) for half in cut)))
    return list(best) if all(map(alone, best)) else [half for half in best if alone(half) and len(half) > 4]
