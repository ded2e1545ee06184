"""Cutting text into words, and the other ways in which people write the same words."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

MOST_JOINED = 6
"""The most pieces of a part number that are joined. A longer one is found by its overlapping stretches."""

_HIRAGANA = "\u3041-\u309f"
_UNSPACED = f"\u0e01-\u0eff\u3005{_HIRAGANA}\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"  # With Thai and Korean.
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670"
_MARKS = f"{_ACCENTS}\u0900-\u0963\u0970-\u0dff"  # Indian scripts write their vowels as marks.
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}](?:[^\\W_{_UNSPACED}]|[{_MARKS}])*)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_PIECE = re.compile(f"(\\d+|[^\\W\\d_{_UNSPACED}](?:[^\\W\\d_{_UNSPACED}]|[{_MARKS}])*)")
_ASCII_PIECE = re.compile("([0-9]+|[A-Za-z]+)")
_ACCENT = re.compile(f"[{_ACCENTS}\u0640]")
_IS_HIRAGANA = re.compile(f"[{_HIRAGANA}]").match
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})
_DIGITS = {zero + value: str(value) for zero in (0x660, 0x6F0, 0x966) for value in range(10)}
_DASHES = "-\u2010\u2012\u2013\u2212"
_TIGHT = {"", ".", "/", "_", *_DASHES}
_LOOSE = {" ", *(spaced for dash in _DASHES for spaced in (f" {dash} ", f" {dash}", f"{dash} "))}

is_unspaced = re.compile(f"[{_UNSPACED}]").match


def written(text: str) -> list[str]:
    """The text's words in lower case. Scripts without spaces give each character and each pair."""
    text = _normal(text).lower()
    if text.isascii():
        return _ASCII_WORD.findall(text)
    found: list[str] = []
    for run, word in _WORD.findall(text):
        if word:
            found.append(word)
        else:
            found += (character for character in run if not _IS_HIRAGANA(character))
            found += (run[at : at + 2] for at in range(len(run) - 1))
    return found


def plain(word: str) -> str:
    """A word in lower case, without its accents."""
    return word if word.isascii() or is_unspaced(word) else _without_accents(word)


def pieces(word: str) -> list[str]:
    """The letters and numbers of a word that has both: `m5120dw` gives `m`, `5120` and `dw`."""
    return [] if word.isalpha() or len(found := _PIECE.findall(word)) < 2 else found


def joined(text: str, joins: Callable[[str], bool]) -> Iterator[str]:
    """The words that arise where hyphens and spaces are left out, in lower case.

    `WF-M5120` gives `wfm`, `m5120` and `wfm5120`, and `e-bike` gives `ebike`. Across a space, pieces are joined only
    if `joins` accepts both.
    """
    text = _normal(text)
    parts = (_ASCII_PIECE if text.isascii() else _PIECE).split(text)
    first = 1
    for at in range(3, len(parts), 2):
        gap = parts[at - 1]
        if not (gap in _TIGHT or (gap in _LOOSE and joins(parts[at]) and joins(parts[at - 2]))):
            first = at
            continue
        for start in range(max(first, at - 2 * (MOST_JOINED - 1)), at, 2):
            if _is_one_word(parts[start : at + 1]):
                yield "".join(parts[start : at + 1 : 2]).lower()


def _is_one_word(parts: list[str]) -> bool:
    """`parts` are pieces with the gaps between them. Of plain words only two are joined, and 4.90 is not 490."""
    pieces = parts[::2]
    numbers = sum(map(str.isdigit, pieces))
    if numbers < len(pieces):
        return bool(numbers) or len(pieces) == 2
    return not (parts[1:-1] == ["."] and len(parts[-1]) <= 2) and sum(map(len, pieces)) >= 4


def _normal(text: str) -> str:
    text = _LINK_TARGET.sub("]", text)
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("İ", "I").translate(_DIGITS)


@lru_cache(50_000)
def _without_accents(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())).translate(_LETTERS)
