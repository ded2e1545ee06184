"""Running text: telling it from cells, and joining its lines and the words that are broken at their ends."""

import re
from itertools import pairwise
from statistics import median

from engine.documents.formats.pdf import direction
from engine.documents.formats.pdf.shapes import Piece, bands

_BREAK = "\x02"
"""Stands for a hyphen at a line's end, until the whole document shows whether it belongs to the word."""
_SURE_BREAK = re.compile("(?<=\\w)[\u00ad\u2010]$")
_BROKEN = re.compile(rf"\b(\w*){_BREAK}(\f?)(\w*)")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie", "en", "of", "och", "og", "eller"}


def runs_on(pieces: list[Piece]) -> bool:
    """Whether these are the lines of paragraphs: long, and mostly full up to a break in mid-sentence."""
    lines = [in_line(band) for band in bands(pieces)]
    texts = [" ".join(piece.text for piece in line) for line in lines]
    if len(lines) < 2 or median(text.count(" ") + len(_UNSPACED.findall(text)) / 3 for text in texts) < 2:
        return False
    widths = [sum(piece.right - piece.left for piece in line) for line in lines]
    full = max(max(widths) * 0.7, pieces[0].size * 7)
    broken = sum(
        width > full and (_goes_on(after) or text.endswith((",", _BREAK)))
        for width, (text, after) in zip(widths, pairwise(texts), strict=False)
    )
    return broken >= (len(lines) - 1) * 0.35


def in_line(pieces: list[Piece]) -> list[Piece]:
    is_backwards = len(pieces) > 1 and direction.is_right_to_left("".join(piece.text for piece in pieces))
    in_order = sorted(pieces, key=lambda piece: piece.order)
    if max(piece.base for piece in pieces) - min(piece.base for piece in pieces) > pieces[0].size * 0.7:
        return in_order
    return sorted(in_order, key=lambda piece: piece.left, reverse=is_backwards)


def paragraphs(pieces: list[Piece]) -> str:
    """The pieces' text in this order, with an empty line where a paragraph ends."""
    parts = [piece.text for piece in pieces[:1]]
    length = 0
    for last, piece in pairwise(pieces):
        length += len(last.text)
        step, size = piece.base - last.base, max(piece.size, last.size)
        if abs(step) < size / 2:
            seam = " "
        elif step > size * 1.9 and not parts[-1].endswith(_BREAK):
            seam = "\n\n"
        else:
            is_wrapped = length > 12 and _goes_on(piece.text) and last.text[-1] not in ".:!?。"
            seam = " " if is_wrapped else "\n"
        parts[-1:] = *_seamed(parts[-1], seam, piece.text), piece.text
        length = length if abs(step) < size / 2 else 0
    return "".join(parts)


def unwrapped(lines: list[str]) -> str:
    """A cell's lines as one."""
    parts = lines[:1]
    for line in lines[1:]:
        parts[-1:] = *_seamed(parts[-1], "\n" if parts[-1][-1].isdigit() and line[0].isdigit() else " ", line), line
    return "".join(parts)


def mended(pages: list[str]) -> list[str]:
    """Joins broken words. A hyphen stays in a compound that stands whole elsewhere, or whose parts both do."""
    text = re.sub("(?<=\\w)[\u00ad\u2010-]\f", f"{_BREAK}\f", "\f".join(page.replace("\f", " ") for page in pages))
    known = set(re.findall(r"\w+(?:-\w+)?", _BROKEN.sub(" ", text).lower())) if _BREAK in text else set()

    def joined(found: re.Match[str]) -> str:
        head, end_of_page, tail = found.groups()
        whole, parts = (head + tail).lower(), (head.lower(), tail.lower())
        if tail in _CONJUNCTIONS and whole not in known:
            return f"{head}- {tail}{end_of_page}"
        is_compound = "-".join(parts) in known or all(len(part) > 3 and part in known for part in parts)
        is_one_word = len(head) > 1 and whole.isalpha() and (tail.islower() or (head + tail).isupper())
        return f"{head}{'' if whole in known or (is_one_word and not is_compound) else '-'}{tail}{end_of_page}"

    return _BROKEN.sub(joined, text).replace("\u2010", "-").split("\f")


def _seamed(text: str, seam: str, following: str) -> tuple[str, str]:
    if text.endswith(_BREAK) or (text[-1] == "-" and text[-2:-1].isalnum() and following[0].isalnum()):
        return text[:-1], _BREAK
    if _SURE_BREAK.search(text[-2:]) and following[0].isalpha():
        return text[:-1], "" if following[0].islower() else _BREAK
    is_unspaced = seam == " " and _UNSPACED.match(text[-1]) and _UNSPACED.match(following[0])
    return text, "" if is_unspaced else seam


def _goes_on(text: str) -> bool:
    return text[0].isalpha() and not text[0].isupper() and text[1:2] not in (")", ".")
