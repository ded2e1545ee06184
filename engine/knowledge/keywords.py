"""BM25 over the database's full-text index. See `engine.documents.terms` for what a term is."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from engine.base.text import QUESTION_MARK
from engine.documents import spelling, terms
from engine.documents.languages import FUNCTION_WORDS, SMALL_TALK
from engine.knowledge.postings import Postings, PostingsCache, Scores, joined
from engine.knowledge.states import State
from engine.knowledge.term_index import Ids

LookUp = Callable[[Iterable[str]], dict[str, Postings]]

MOST_WORDS = 64
MOST_COMPOUNDS = 4
MOST_SENTENCES = 8
OF_A_PART = 0.5
"""The weight of a part of a word, of a single Chinese character and of two words as one, beside that of a word."""
OF_A_NUMBER = 1.5
"""The weight of a part number's pieces as one word. It must outweigh the same pieces standing apart."""
LARGEST_WITH_FUNCTION_WORDS = 10_000
"""Words such as "how" refine the order, but in a base of more passages their lists take too long to read."""
LEADERS = 5
"""For each sentence, since the best may not be live."""
OF_A_QUESTION, OF_A_STATEMENT = 0.35, 0.5
"""How much of it a passage must match to bear on it. The match is about 1 if it has each telling word once."""
LEAST_OF_THE_BEST = 0.4
"""A passage that matches less, beside the one that matches that sentence best, does not bear on it either."""
HALF_A_VOCABULARY = 500
"""In a base of so many passages, a word that it lacks counts half. A small one lacks most words by chance."""

_SENTENCE_END = re.compile(r"(?<=[.!?؟।])\s+(?![\da-z])|(?<=[?。！？\n])")
_CAPITALS = re.compile(r"(?<=\w )(?!I\b)[A-Z]+\b(?!['’])")


class Ranking(NamedTuple):
    ids: Ids
    """Every passage that holds a telling word of the query. Some may not be live."""
    scores: Scores
    leaders: list[list[int]]
    """The few best passages for each sentence on its own. The sentence that is matched best comes first."""
    bearing: Ids
    """Those that match enough of the query, or of one of its sentences, to be given unasked."""
    known: float
    """The share of the query's telling words that any passage holds."""


class Sentence(NamedTuple):
    scores: Scores
    """For each passage of the ranking."""
    weight: float
    """The score of a passage that has each of its telling words once."""


class Keywords:
    def __init__(self) -> None:
        self._postings = PostingsCache()

    def rank(self, conn: Connection, bases: Sequence[State], query: str) -> Ranking:
        total = sum(base.passages for base in bases)
        stemmers = {code for base in bases for code in base.stemmers}
        look_up = partial(self._postings.of, conn, bases)
        idle = _idle_words(query, stemmers)
        by_sentence = [_weighted_words(sentence, idle) for sentence in _SENTENCE_END.split(query)]
        weights = {word: weight for words in by_sentence for word, weight in words.items()}
        written = dict.fromkeys(spelling.written(query))
        telling = sorted((word for word in weights if word in written), key=terms.is_single_character)[:MOST_WORDS]
        respelled = sorted((word for word in weights if word not in written), key=str.isalpha)[:MOST_WORDS]
        found = look_up([*telling, *respelled])
        language = _their_language(written, bases)
        if terms.GERMAN in stemmers and language in (terms.GERMAN, None):
            for compound, halves in _halves(partial(look_up, only=terms.GERMAN), telling).items():
                found = halves | found
                by_sentence = [dict.fromkeys(halves, OF_A_PART) | w if compound in w else w for w in by_sentence]
        held = {word: each for word, each in found.items() if len(each[0])}
        holding, points = _scored(held, [weights.get(word, OF_A_PART) for word in held], total)
        ids, places = np.unique(holding, return_inverse=True)
        scores = _summed(places, points, len(ids))
        if not len(ids):
            return Ranking(ids, scores, [], ids, 0)

        # In a query of another language, the words that the base lacks say nothing of its subject.
        lacking = total / (total + HALF_A_VOCABULARY) if language else 0
        asked = {word: weights[word] * _expected(word, len(found[word][0]), total, lacking) for word in telling}
        lengths = [len(each[0]) for each in held.values()]

        def sentence(words: set[str]) -> Sentence:
            own = points * np.array([word in words for word in held]).repeat(lengths)
            return Sentence(_summed(places, own, len(ids)), sum(asked[word] for word in asked if word in words))

        whole, *sentences = map(sentence, _with_their_whole(by_sentence, held.keys()))
        if len(ids) > 1 and total <= LARGEST_WITH_FUNCTION_WORDS:
            refining = look_up([word for word in written if word not in weights][:MOST_WORDS])
            scores += _scores_of(ids, _scored(refining, [1.0] * len(refining), total))
        least = OF_A_QUESTION if QUESTION_MARK.search(query) else OF_A_STATEMENT
        bearing = ids[_bears(whole, sentences, total, least)]
        known = len(held.keys() & telling) / (len(telling) or 1)
        return Ranking(ids, scores, _leaders((ids, scores), sentences), bearing, known)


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


def _their_language(written: Collection[str], bases: Sequence[State]) -> str | None:
    """The language of the documents that the words are in, if a fifth of them are its function words."""
    words = set(map(spelling.plain, written))
    codes = {code for base in bases for code in base.languages} & FUNCTION_WORDS.keys()
    count, code = max(((len(words & FUNCTION_WORDS[code]), code) for code in codes), default=(0, None))
    return code if count >= len(words) / 5 else None


def _expected(word: str, holding: int, total: int, lacking: float) -> float:
    """What a passage should score for a word. Of overlapping pairs of characters, every second straddles two words."""
    return _rarity(holding, total) * (1 if holding else lacking) * (0.5 if spelling.is_unspaced(word) else 1)


def _with_their_whole(sentences: Sequence[Iterable[str]], held: Set[str]) -> list[set[str]]:
    """The words of all sentences, then those of each one that matches something. Small talk is left out."""
    each = [{word for word in words if spelling.plain(word) not in SMALL_TALK} for words in sentences]
    return [set().union(*each), *[words for words in each if words & held][-MOST_SENTENCES:]]


def _leaders(whole: Postings, sentences: Sequence[Sentence]) -> list[list[int]]:
    """Among passages that match a sentence equally well, the whole query decides."""
    ids, scores = whole
    leaders = []
    for sentence in sentences:
        own = scores / 1000 + (sentence.scores if len(sentences) > 1 else 0)
        best = best_of(own, LEADERS)
        leaders.append((own[best[0]], ids[best].tolist()))
    return [best for _, best in sorted(leaders, reverse=True)]


def _bears(whole: Sentence, sentences: Sequence[Sentence], total: int, least: float) -> NDArray[np.bool_]:
    """Any passage matches all of "I confirm". So the other sentences count too, but at most as one rare word."""
    bears = np.zeros(len(whole.scores), np.bool_)
    for scores, weight in (whole, *sentences):
        enough = least * min(whole.weight, weight + _rarity(1, total))
        bears |= scores > max(enough, LEAST_OF_THE_BEST * scores.max())
    return bears


def best_of(scores: Scores, count: int) -> Ids:
    """The places of the highest scores, in their order."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _scored(lists: dict[str, Postings], weights: Sequence[float], total: int) -> Postings:
    """The words' lists one after another, with what each word gives each of its passages."""
    ids, own = joined(list(lists.values()))
    lengths = [len(each[0]) for each in lists.values()]
    factors = [weight * _rarity(length, total) for weight, length in zip(weights, lengths, strict=True)]
    return ids, own * np.array(factors).repeat(lengths)


def _scores_of(ids: Ids, scored: Postings) -> Scores:
    """What `scored` gives each of the sorted `ids`."""
    holding, scores = scored
    places = ids[:-1].searchsorted(holding)
    return _summed(places, scores * (ids[places] == holding), len(ids))


def _summed(places: Ids, scores: Scores, count: int) -> Scores:
    return np.bincount(places, scores, count).astype(np.float64, copy=False)


def _halves(look_up: LookUp, words: Sequence[str]) -> dict[str, dict[str, Postings]]:
    """The parts of each word that seems to be a German compound."""
    compounds = [(word, cuts) for word in words if word.isalpha() and (cuts := _cuts(word))][:MOST_COMPOUNDS]
    halves = look_up({half for _, cuts in compounds for cut in cuts for half in cut})
    return {word: {half: halves[half] for half in _likeliest(cuts, halves)} for word, cuts in compounds}


def _cuts(word: str) -> list[tuple[str, str]]:
    shortest = terms.SHORTEST_PART
    return [(word[:at], word[at:]) for at in range(shortest, len(word) - shortest + 1)] if len(word) <= 40 else []


def _likeliest(cuts: Sequence[tuple[str, str]], found: dict[str, Postings]) -> list[str]:
    """The base is the dictionary: a compound is cut where its halves most often stand as words of their own."""

    def alone(half: str) -> int:
        return int(np.count_nonzero(found[half][1] > terms.WEIGHTS[0]))

    best = max(cuts, key=lambda cut: (min(map(alone, cut)), max(len(half) * bool(alone(half)) for half in cut)))
    return list(best) if all(map(alone, best)) else [half for half in best if alone(half) and len(half) > 4]
