"""Headers, footers and page numbers: what stands at the same place on many pages, apart from their text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from engine.documents.formats import marks
from engine.documents.formats.pdf.shapes import Page, Piece, bands

_MARGIN = 0.13
"""The share of a page's height at its top and at its bottom."""


def take_out(pages: list[Page]) -> list[str]:
    """Removes them from the pages, and gives their texts."""
    sizes = Counter(round(piece.size) for page in pages[:50] for piece in page.pieces)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    blocks = [(number, block) for number, page in enumerate(pages, 1) for block in _outermost(page)]
    places: dict[tuple[str, int], dict[Piece, int]] = defaultdict(dict)
    for number, block in blocks:
        for piece in chain(*block):
            if piece.size < usual + 1:
                for text in {piece.text, *_without_number(piece.text, number)}:
                    places[text, round(piece.base / 3)][piece] = number
    enough = max(2, len(pages) // 3)
    repeated = {piece for found in places.values() if len(set(found.values())) >= enough for piece in found}
    # Rows of a table may have a few values in common with those on other pages. A letterhead has nearly all.
    tables = (block for _, block in blocks if sum(len(line) > 1 for line in block) > 1)
    kept = {piece for block in tables if len(set(chain(*block)) - repeated) > 1 for piece in chain(*block)}
    taken: set[Piece] = set()
    texts = []
    for (text, _), found in sorted(places.items(), key=lambda item: (-len(item[1]), marks.PAGE_NUMBER in item[0][0])):
        if len({number for piece, number in found.items() if piece not in taken and piece not in kept}) >= enough:
            taken.update(found.keys() - kept)
            texts.append(text)
    for page in pages:
        page.pieces = [piece for piece in page.pieces if piece not in taken]
    return texts


def _outermost(page: Page) -> Iterator[list[list[Piece]]]:
    """The runs of lines in the margins that a gap parts from the text. A table's repeated header has no such gap."""
    lines = bands(page.pieces)
    for side in (lines[:5], lines[:-6:-1]):
        outer: list[list[Piece]] = []
        for line, inner in pairwise(side):
            if _MARGIN < line[0].base / page.height < 1 - _MARGIN:
                break
            outer.append(line)
            distance = abs(inner[0].base - line[0].base) / line[0].size
            if distance > (3.5 if 1 < len(line) <= len(inner) else 1.9):
                yield outer
                outer = []


def _without_number(text: str, number: int) -> list[str]:
    """The text for each of its numbers that may be the page's. Covers are often not counted."""
    return [
        text[: found.start()] + marks.PAGE_NUMBER + text[found.end() :]
        for found in re.finditer(r"(?<![\w.,:])([0-9]{1,4})( ?(/|[^\W\d]{1,3}) ?[0-9]{1,4})?(?![\w.,:])", text)
        if 0 <= number - int(found[1]) <= (20 if found[0] == text else 2)
    ]
