"""Which lines of a table without borders make up one row."""

import re
from itertools import pairwise
from statistics import median

from engine.documents.formats.pdf.shapes import Band, Piece, bands, columns, gap_between, overlap, spans

NUMBER = re.compile(r"\W{0,2}\d[\d.,]*\W{0,2}")


def rows_of(pieces: list[Piece]) -> list[Band]:
    """`pieces` are in the file's order."""
    late = _drawn_late(pieces)
    early = pieces[: len(pieces) - len(late)]
    merged = _merged_down(early)
    rows = _joined(bands(piece for piece in early if piece not in merged))
    for piece, first in merged.items():
        for row in rows:
            row += [piece] if abs(row[0].base - piece.base) < piece.base - first + piece.size / 2 else []
    if late:
        _add(late, rows)
    return rows


def _drawn_late(pieces: list[Piece]) -> list[Piece]:
    """LibreOffice draws a sheet's cells of several lines after all its others."""
    ups = (at for at, (last, piece) in enumerate(pairwise(pieces), 1) if piece.base < last.base - last.size * 1.5)
    at = next(ups, len(pieces))
    early, late = pieces[:at], pieces[at:]
    if not late or max(piece.base for piece in late) > early[-1].base + early[-1].size * 4:
        return []
    below = bands(piece for piece in early if piece.top > late[0].base)
    return late if sum(len(spans(line)) > 1 for line in below) > 1 else []


def _add(late: list[Piece], rows: list[Band]) -> None:
    """A cell of several lines has its first line level with its row, or its last, or its middle."""
    bases = [row[0].base for row in rows]
    by_top, by_bottom = (any(abs(base - piece.base) < 1 for base in bases) for piece in (late[0], late[-1]))
    for piece in late:
        offsets = [base - piece.base for base in bases]
        is_off = [offset > 1 if by_top else by_bottom and offset < -1 for offset in offsets]
        rows[min(range(len(rows)), key=lambda at: (is_off[at], abs(offsets[at])))].append(piece)


def _merged_down(pieces: list[Piece]) -> dict[Piece, float]:
    """The cells that stand in the middle of several rows, each with the line of the first, in which it is drawn."""
    found = {}
    for at, piece in enumerate(pieces):
        after = [each for each in pieces[at + 1 : at + 6] if abs(each.base - piece.base) > 1 or each.left < piece.left]
        if len(after) > 1 and piece.right < after[0].left < after[1].left and abs(after[0].base - after[1].base) < 1:
            is_wrapped = at and overlap(piece, pieces[at - 1]) and pieces[at - 1].base > after[0].base - piece.size
            if after[0].base < piece.base - piece.size * 0.4 and not is_wrapped:
                found[piece] = after[0].base
    return found


def _joined(region: list[Band]) -> list[Band]:
    """Joins the lines of cells that have several."""
    pairs = list(pairwise(region))
    left = columns(region)[0].right
    # Most files draw one cell after the other, so a cell's second line comes before the next cell's first.
    interleaved = [min(p.order for p in lower) < max(p.order for p in upper) for upper, lower in pairs]
    is_by_column = len(pairs) > 1 and sum(interleaved) > len(pairs) * 0.8
    opening = [
        gap_between(*pair) for pair, mixed in zip(pairs, interleaved, strict=True) if len(spans(pair[1])) > 1 > mixed
    ]
    rows = [list(region[0])]
    for (upper, line), mixed in zip(pairs, interleaved, strict=True):
        size, gap = line[0].size, gap_between(upper, line)
        is_tight = bool(opening) and gap < median(opening) - size * 0.15 and len(spans(line)) < len(spans(rows[-1]))
        goes_on = gap < size / 2 and all(piece.left > left and piece.text[0].islower() for piece in line)
        is_number = any(NUMBER.fullmatch(piece.text) for piece in line)
        mixed |= len(line) == 1 and line[0].order < max(piece.order for piece in rows[-1])
        if (mixed and not is_by_column) or ((is_tight or goes_on) and not is_number):
            rows[-1] += line
        else:
            rows.append(list(line))
    return rows
