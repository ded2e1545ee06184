"""Tables whose cells are parted by lines."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from engine.documents.formats.pdf.shapes import Page, Piece, Rule, Span, bands, spans
from engine.documents.formats.pdf.tables import Found, cell
from engine.documents.tables.grid import EMPTY, Row

_NEAR = 4.0
"""Lines that lie so close are one, as the borders of two neighbouring cells are."""
_MOST_CROSSINGS = 100_000
"""More are a map or a chart."""
_LONGEST_CELL = 1500
_AMOUNT = re.compile(r"\D{0,4}\d[\d.,' ]*\D{0,5}")


def tables(page: Page) -> Iterator[Found]:
    across, down = _joined(page.across), _joined(page.down)
    if len(across) * len(down) > _MOST_CROSSINGS:
        return
    taken: set[Piece] = set()
    # The smallest first, so that a table is found before the frame around it.
    for level, upright in sorted(_nets(across, down), key=lambda net: max(r.end - r.start for r in net[1])):
        if found := _table(level, upright, [piece for piece in page.pieces if piece not in taken]):
            taken.update(found.pieces)
            yield found


def _joined(rules: list[Rule]) -> list[Rule]:
    places = _places([rule.at for rule in rules])
    by_place = defaultdict(list)
    for rule in rules:
        by_place[places[bisect(places, rule.at) - 1]].append(Span(rule.start - _NEAR / 2, rule.end + _NEAR / 2))
    joined = (Rule(at, *span) for at, parts in by_place.items() for span in spans(parts))
    return [rule for rule in joined if rule.end - rule.start > 3 * _NEAR]


def _places(values: list[float]) -> list[float]:
    found: list[float] = []
    for value in sorted(values):
        if not found or value - found[-1] > _NEAR:
            found.append(value)
    return found


def _nets(across: list[Rule], down: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The groups of lines that touch each other."""
    nets: list[tuple[set[Rule], list[Rule]]] = []
    for upright in down:
        crossed = {rule for rule in across if _reaches(rule, upright.at) and _reaches(upright, rule.at)}
        touched = [net for net in nets if net[0] & crossed]
        nets = [net for net in nets if not net[0] & crossed]
        uprights = [upright, *(rule for net in touched for rule in net[1])]
        nets += [(crossed.union(*(net[0] for net in touched)), uprights)] if crossed else []
    return [(list(level), upright) for level, upright in nets]


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - _NEAR <= place <= rule.end + _NEAR


def _borders(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where the rules lie, and where those that cross them end: a table may be open at its sides."""
    own = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < own[0] - 2 * _NEAR) + own + [end] * (end > own[-1] + 2 * _NEAR)


def _table(across: list[Rule], down: list[Rule], pieces: list[Piece]) -> Found | None:
    xs, ys = _borders(down, across), _borders(across, down)
    if len(xs) < 3 or len(ys) < 2:
        return None
    corners = _corners(xs, ys, across, down)
    held: dict[tuple[int, int], list[Piece]] = defaultdict(list)
    for piece in pieces:
        place = bisect(ys, piece.base - piece.size * 0.3) - 1, bisect(xs, (piece.left + piece.right) / 2) - 1
        if place in corners:
            held[corners[place]].append(piece)
    if len({column for _, column in held}) < 2 or not _parts_all_cells(held):
        return None
    places = defaultdict(list)
    for place, corner in corners.items():
        places[corner].append(place)
    cells = {
        corner: cell(held[corner], len({row for row, _ in covered}), len({column for _, column in covered}))
        for corner, covered in places.items()
        if corner in held
    }
    rows: list[Row] = [
        [cells.get(corners[row, column], EMPTY) for column in range(len(xs) - 1)] for row in range(len(ys) - 1)
    ]
    columns = [Span(*pair) for pair in pairwise(xs)]
    return Found(
        [row for row in rows if any(each.text for each in row)], columns, [p for c in held.values() for p in c]
    )


def _corners(
    xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]
) -> dict[tuple[int, int], tuple[int, int]]:
    """For each place by row and column, the first place of its cell. A cell reaches as far as no line parts it."""
    level: dict[float, list[Rule]] = defaultdict(list)
    upright: dict[float, list[Rule]] = defaultdict(list)
    for rules, by_place in ((across, level), (down, upright)):
        for rule in rules:
            by_place[rule.at].append(rule)
    found: dict[tuple[int, int], tuple[int, int]] = {}
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and not any(rule.start < (top + bottom) / 2 < rule.end for rule in upright[left]):
                found[row, column] = found[row, column - 1]
            elif row and not any(rule.start < (left + right) / 2 < rule.end for rule in level[top]):
                found[row, column] = found[row - 1, column]
            else:
                found[row, column] = row, column
    return found


def _parts_all_cells(held: dict[tuple[int, int], list[Piece]]) -> bool:
    """An invoice has lines between its columns and none between its rows, and a frame may hold a whole page."""
    stacked: dict[int, list[list[list[Piece]]]] = defaultdict(list)
    crowded = 0
    for (row, _), pieces in held.items():
        if sum(len(piece.text) for piece in pieces) > _LONGEST_CELL:
            return False
        lines = bands(pieces)
        stacked[row].append(lines)
        crowded += any(b.left - a.right > pieces[0].size * 2 for a, b in pairwise(spans(pieces)))
    for cells in stacked.values():
        amounts = [len(lines) for lines in cells if all(_AMOUNT.fullmatch(line[0].text) for line in lines)]
        if len(stacked) <= 4 and max(amounts, default=0) > 1 and sum(len(c) >= max(amounts) for c in cells) > 1:
            return False
    return crowded * 4 <= len(held)
