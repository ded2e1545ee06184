"""The terms of the full-text index. They are made here, so that both databases find and rank alike.

A term is the base's number, a language's letter, a level and a stem: `7d3versand`. The level is the part of BM25
that belongs to the passage, rounded. So the ids that the index lists for a term are all that ranking needs.
"""

import re
import threading
import unicodedata
from bisect import bisect
from collections import Counter
from functools import lru_cache

import Stemmer

from engine.documents.languages import FUNCTION_WORDS, LANGUAGES

GERMAN = "d"
NEUTRAL = "x"
"""The letter of numbers, and of scripts without spaces."""
UNKNOWN = "ed"
"""A text without function words, such as a price list, is indexed as English and as German."""

WEIGHTS = (0.45, 0.6, 0.85, 1.1, 1.4, 1.7, 2.0)
"""A term's weight, by its level. Level 0 is the beginning or end of a German compound."""
SHORTEST_PART = 4
SHORTEST_COMPOUND = 7

_BOUNDS = (0.72, 0.97, 1.25, 1.55, 1.85)
_K1, _B = 1.2, 0.75
_USUAL_LENGTH = 120
"""A passage's usual length in words. It stands in for the average, which changes with each document."""

_HIRAGANA = "\u3041-\u309f"
_UNSPACED = f"\u0e01-\u0eff\u3005{_HIRAGANA}\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"  # With Thai and Korean.
_WORD = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_HIRAGANA = re.compile(f"[{_HIRAGANA}]").match
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})

_stemmers = {letter: Stemmer.Stemmer(name, 0) for letter, (name, _) in LANGUAGES.items()}
_stemming = threading.Lock()


def words(text: str) -> list[str]:
    """The text's words, in lower case and without accents. Scripts without spaces give each character and each pair."""
    text = _LINK_TARGET.sub("]", text)
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for run, word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if word:
            found.append(_without_accents(word))
        else:
            found += (character for character in run if not _IS_HIRAGANA(character))
            found += (run[at : at + 2] for at in range(len(run) - 1))
    return found


def is_single_character(word: str) -> bool:
    return len(word) == 1 and bool(_IS_UNSPACED(word))


def language_of(text: str, otherwise: str = UNKNOWN) -> str:
    """The letter of the text's language. To win over `otherwise`, a language needs two function words more."""
    present = set(words(text[:20_000]))
    counts = {letter: len(present & some) for letter, some in FUNCTION_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= 2 + counts.get(otherwise, 0) else otherwise


def telling_words(text: str, languages: str) -> list[str]:
    """Each word once, without the function words of that one of `languages` which the text seems to be in."""
    present = dict.fromkeys(words(text))
    idle = max((FUNCTION_WORDS[letter] for letter in languages + "e"), key=lambda some: len(some & present.keys()))
    return [word for word in present if word not in idle]


@lru_cache(50_000)
def stems(word: str, languages: str) -> tuple[tuple[str, str], ...]:
    """The word in each language, as the letter and the stem."""
    word = word[:40]
    if _IS_UNSPACED(word) or not word.isalpha():
        return ((NEUTRAL, word),)
    with _stemming:
        return tuple((each, _stemmers[each].stemWord(word)) for each in languages)


def term(base: int, letter: str, level: int, stem: str) -> str:
    return f"{base}{letter}{level}{stem}"


def index(base: int, languages: str, text: str) -> str:
    """The terms of a passage, given with its title and heading."""
    all_words = words(text)
    counts = Counter(key for word in all_words for key in stems(word, languages))
    damping = _K1 * (1 - _B + _B * len(all_words) / _USUAL_LENGTH)
    levels = {key: 1 + bisect(_BOUNDS, count * (_K1 + 1) / (count + damping)) for key, count in counts.items()}
    for letter, stem in counts:
        if letter == GERMAN and len(stem) >= SHORTEST_COMPOUND:
            for cut in range(SHORTEST_PART, len(stem) - 2):
                levels.setdefault((letter, stem[:cut]), 0)
                levels.setdefault((letter, stem[-cut:]), 0)
    return " ".join(term(base, letter, level, stem) for (letter, stem), level in levels.items())


@lru_cache(50_000)
def _without_accents(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    return plain.translate(_LETTERS)
