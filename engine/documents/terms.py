"""The terms of the full-text index. They are made here, so that both databases find and rank alike.

A term is the base's number, a stemmer's mark, a level and a stem: `7d3versand`. The level is the part of BM25
that belongs to the passage, rounded. So the ids that the index lists for a term are all that ranking needs.
"""

import threading
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

import Stemmer

from engine.documents.languages import FUNCTION_WORDS, NAMES
from engine.documents.spelling import is_unspaced, joined, pieces, plain, written

Stemmers = tuple[str, ...]
"""The codes of languages that have a stemmer."""

ENGLISH, GERMAN = "en", "de"
NEUTRAL = "x"
"""In place of a stemmer, for numbers and for scripts without spaces."""

WEIGHTS = (0.45, 0.6, 0.85, 1.1, 1.4, 1.7, 2.0)
"""A term's weight, by its level. Level 0 is a part of a word: of a German compound, or of a part number."""
SHORTEST_PART = 4
SHORTEST_COMPOUND = 7
LONGEST_WORD = 40

_BOUNDS = (0.72, 0.97, 1.25, 1.55, 1.85)
_K1, _B = 1.2, 0.75
_USUAL_LENGTH = 120
"""A passage's usual length in words. It stands in for the average, which changes with each document."""

_MARKS = {"en": "e", "de": "d", "fr": "f", "es": "s", "it": "i", "nl": "n", "pt": "p", "ru": "r"}
"""Stored terms have these marks. Any other stemmer's mark is its code."""

_LANGUAGES_OF: dict[str, list[str]] = {}
"""The languages that have each function word."""
for _code, _words in FUNCTION_WORDS.items():
    for _word in _words:
        _LANGUAGES_OF.setdefault(_word, []).append(_code)

_stemming = threading.Lock()


def words(text: str) -> list[str]:
    """The text's words, in lower case and without accents."""
    return written(text) if text.isascii() else list(map(plain, written(text)))


def is_single_character(word: str) -> bool:
    return len(word) == 1 and bool(is_unspaced(word))


def function_words(present: Collection[str], expected: Iterable[str] = FUNCTION_WORDS) -> frozenset[str]:
    """Those of the language that these plain words seem to be in. An unexpected language needs two words more."""
    likely = {ENGLISH, *expected}
    scores = {code: 1.5 * (code in likely) for code in FUNCTION_WORDS}
    for word in _LANGUAGES_OF.keys() & present:
        for code in _LANGUAGES_OF[word]:
            scores[code] += 1
    return FUNCTION_WORDS[max(scores, key=scores.__getitem__)]


def telling_words(text: str) -> list[str]:
    """Each word once, without the function words of the language that the text seems to be in."""
    present = dict.fromkeys(words(text))
    idle = function_words(set(present))
    return [word for word in present if word not in idle]


@lru_cache(50_000)
def stems(word: str, stemmers: Stemmers) -> tuple[tuple[str, str], ...]:
    """A written word's stems, each with its stemmer.

    Endings such as the Polish `ów` are known only with their accents, and people also type words without them. So a
    word is stemmed both ways.
    """
    word = word[:LONGEST_WORD]
    if is_unspaced(word) or any(map(str.isdigit, word)):
        return ((NEUTRAL, plain(word)),)
    with _stemming:
        found = [(code, _stemmer(code).stemWord(form)) for code in stemmers for form in {word, plain(word)}]
    return tuple(sorted({(code, plain(stem)) for code, stem in found}))


def term(base: int, stemmer: str, level: int, stem: str) -> str:
    return f"{base}{_MARKS.get(stemmer, stemmer)}{level}{stem}"


def at_all_levels(base: int, stemmer: str, stem: str) -> list[str]:
    return [term(base, stemmer, level, stem) for level in range(len(WEIGHTS))]


def index(base: int, stemmers: Stemmers, text: str) -> str:
    """The terms of a passage, given with its title and heading."""
    all_words = written(text)
    present = set(all_words)
    more = (word for word in joined(text, _may_be_of_a_name) if word not in present)
    counts = Counter(key for word in (*all_words, *more) for key in stems(word, stemmers))
    damping = _K1 * (1 - _B + _B * len(all_words) / _USUAL_LENGTH)
    levels = {key: 1 + bisect(_BOUNDS, count * (_K1 + 1) / (count + damping)) for key, count in counts.items()}
    for word in present:
        for piece in pieces(word):
            for key in stems(piece, stemmers):
                levels.setdefault(key, 0)
    for stem in {stem for word in present for code, stem in stems(word, stemmers) if code == GERMAN}:
        if len(stem) >= SHORTEST_COMPOUND and stem.isascii():
            for cut in range(SHORTEST_PART, len(stem) - 2):
                levels.setdefault((GERMAN, stem[:cut]), 0)
                levels.setdefault((GERMAN, stem[-cut:]), 0)
    return " ".join(term(base, code, level, stem) for (code, stem), level in levels.items())


def _may_be_of_a_name(piece: str) -> bool:
    """As in `RK 450` and `Loire Gravel`. Joining all neighbours would double the index."""
    return not piece.islower() and (piece.isdigit() or piece != piece.lower())


@cache
def _stemmer(code: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(NAMES[code].lower(), 0)
