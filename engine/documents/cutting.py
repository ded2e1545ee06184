"""Cutting text to the size of a passage, at the best seam that there is."""

import re
from collections.abc import Iterator, Sequence

PASSAGE_BYTES = 1100
"""About 250 tokens, which is what small embedding models read."""

# Paragraphs, lines, sentences, words, and then anywhere.
_SEAMS = [re.compile(seam) for seam in (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )", r"(.{100})")]
_MOST_KEYS = 3
_LEAST_ROOM = 400

Labelled = tuple[str, str]
"""A cell's label and its text."""


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def pieces(text: str, room: int = PASSAGE_BYTES, depth: int = 0) -> Iterator[str]:
    """Pieces that fit the room, and that give the text when they are joined."""
    for piece in _SEAMS[depth].split(text):
        if size(piece) <= room or depth == len(_SEAMS) - 1:
            yield piece
        else:
            yield from pieces(piece, room, depth + 1)


def cut_row(cells: Sequence[Labelled], room: int = PASSAGE_BYTES) -> Iterator[list[Labelled]]:
    """A row in parts that fit. Each begins with the cells that say which row it is, and each text keeps its label."""
    if _weight(cells) <= room:
        yield list(cells)
        return
    keys = max(count for count in range(_MOST_KEYS + 1) if _weight(cells[:count]) <= PASSAGE_BYTES // 3)
    lead = list(cells[:keys]) or [(cells[0][0], cells[0][1][:80] + "…")]
    room = max(room - _weight(lead), _LEAST_ROOM)
    gathered: list[Labelled] = []
    used = 0
    for label, text in cells[keys:]:
        for piece in filling(text, max(room - _weight([(label, "")]), _LEAST_ROOM)):
            if gathered and used + _weight([(label, piece)]) > room:
                yield lead + gathered
                gathered, used = [], 0
            gathered.append((label, piece))
            used += _weight([(label, piece)])
    yield lead + gathered


def _weight(cells: Sequence[Labelled]) -> int:
    return sum(size(label) + size(text) + 12 for label, text in cells)


def filling(text: str, room: int) -> Iterator[str]:
    gathered = ""
    for piece in pieces(text, room):
        if gathered.strip() and size(gathered) + size(piece) > room:
            yield gathered.strip()
            gathered = ""
        gathered += piece
    if gathered.strip():
        yield gathered.strip()
