"""Tables whose cells are only lined up with each other, with few lines between them or none."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from engine.documents.formats.pdf.shapes import Piece, Span, bands, overlap, spans
from engine.documents.formats.pdf.tables import Found, cell
from engine.documents.tables.grid import EMPTY, Row

Band = list[Piece]

_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*\W{0,2}")


def regions(lines: list[Band]) -> Iterator[list[Band]]:
    """The runs of lines through which the same gaps go down. Each begins with a line that has a gap."""
    run: list[Band] = []
    last: list[Span] = []
    for line in lines:
        own = spans(line)
        if run and not _continues(run, last, line, own):
            yield run
            run = []
        if run or len(own) > 1:
            last = own if len(own) > 1 and not run else _refined(last, own)
            run.append(line)
    yield from filter(None, [run])


def columns(region: list[Band]) -> list[Span]:
    """The fullest lines say where the columns are. What lies over several of them is a merged cell."""
    found: list[Span] = []
    for own in sorted(map(spans, region), key=len, reverse=True):
        found = spans([*found, *(span for span in own if sum(overlap(span, other) for other in found) < 2)])
    return found


def table(region: list[Band]) -> Found | None:
    region = _without_text_below(region)
    pieces = sorted((piece for line in region for piece in line), key=lambda piece: piece.order)
    merged = _merged_down(pieces)
    rows = _rows(bands(piece for piece in pieces if piece not in merged) if merged else region)
    for piece, first in merged.items():
        for row in rows:
            row += [piece] if abs(row[0].base - piece.base) < piece.base - first + piece.size / 2 else []
    if sum(len(spans(row)) > 1 for row in rows) < max(2, len(rows) / 2):
        return None
    is_grouped = len(rows) > 2 and _groups(*rows[:3])
    found = columns(rows[is_grouped:])
    found = _with_their_labels(found, rows[is_grouped], [piece for row in rows[is_grouped + 1 :] for piece in row])
    if len(found) < 2:
        return None
    grid = [cells(row, found) for row in rows]
    if is_grouped:
        grid[0] = _group_cells(rows[0], rows[1], found)
    return Found(grid, found, pieces)


def extend(header: Found, region: list[Band]) -> bool:
    """Adds the region's rows if they stand right below the header, which alone has borders, as in many sheets."""
    size, bottom = region[0][0].size, max(piece.bottom for piece in header.pieces)
    left, right = header.columns[0].left - size, header.columns[-1].right + size
    is_below = 0 < region[0][0].base - bottom < size * 3
    if not (is_below and header.is_only_a_header() and all(left < p.left and p.right < right for p in region[0])):
        return False
    region = _without_text_below(region)
    header.rows += (cells(row, header.columns) for row in _rows(region))
    header.pieces += (piece for line in region for piece in line)
    return True


def _without_text_below(region: list[Band]) -> list[Band]:
    while len(spans(region[-1])) < 2 and not _ends_a_cell(region):
        region = region[:-1]
    return region


def _refined(known: list[Span], own: list[Span]) -> list[Span]:
    if len(own) > len(known):
        known, own = own, known
    return spans([*known, *(span for span in own if sum(overlap(span, other) for other in known) == 1)])


def _gap(upper: Band, lower: Band) -> float:
    return min(piece.top for piece in lower) - max(piece.bottom for piece in upper)


def _is_bold(line: Band) -> bool:
    return all(piece.bold for piece in line)


def _continues(run: list[Band], known: list[Span], line: Band, own: list[Span]) -> bool:
    size, gap = run[-1][0].size, _gap(run[-1], line)
    usual = max(_gap(*pair) for pair in pairwise(run[-6:])) if len(run) > 2 else size * 1.5
    has_numbers = any(letter.isdigit() for piece in line for letter in piece.text)
    # After an empty row, a row of values under the same columns goes on with the table.
    is_a_row = has_numbers and len(own) > 1 and all(sum(overlap(a, b) for b in known) == 1 for a in own)
    is_a_heading = min(piece.size for piece in line) > max(piece.size for piece in run[-1]) * 1.25
    if gap > usual + size * (4 if is_a_row else 1.3) or is_a_heading:
        return False
    if len(own) == 1:
        return sum(overlap(own[0], other) for other in known) < 2
    is_header = _is_bold(line) and len(run) > 1 and not all(map(_is_bold, run[-2:]))
    if is_header and not has_numbers:
        return False
    shared = Span(max(known[0].right, own[0].right), min(known[-1].left, own[-1].left))
    gaps = ([Span(a.right, b.left) for a, b in pairwise(each)] for each in (known, own))
    fewer, more = sorted(([gap for gap in each if overlap(gap, shared)] for each in gaps), key=len)
    return is_a_row or sum(any(overlap(gap, other) for other in more) for gap in fewer) * 3 > len(fewer) * 2


def _ends_a_cell(region: list[Band]) -> bool:
    """Whether the last line, which has one piece, is the end of a cell or a row, and no paragraph below the table."""
    full = next(line for line in reversed(region) if len(spans(line)) > 1)
    is_indented = region[-1][0].left > spans(full)[0].right
    is_drawn_earlier = region[-1][0].order < max(piece.order for piece in full)
    return is_drawn_earlier or (is_indented and _gap(region[-2], region[-1]) < full[0].size / 2)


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


def _rows(region: list[Band]) -> list[Band]:
    """Joins the lines of cells that have several."""
    pairs = list(pairwise(region))
    left = columns(region)[0].right
    # Most files draw one cell after the other, so a cell's second line comes before the next cell's first.
    interleaved = [min(p.order for p in lower) < max(p.order for p in upper) for upper, lower in pairs]
    is_by_column = len(pairs) > 1 and sum(interleaved) > len(pairs) * 0.8
    opening = [_gap(*pair) for pair, mixed in zip(pairs, interleaved, strict=True) if len(spans(pair[1])) > 1 > mixed]
    rows = [list(region[0])]
    for (upper, line), mixed in zip(pairs, interleaved, strict=True):
        size, gap = line[0].size, _gap(upper, line)
        is_tight = bool(opening) and gap < median(opening) - size * 0.15 and len(spans(line)) < len(spans(rows[-1]))
        goes_on = gap < size / 2 and all(piece.left > left and piece.text[0].islower() for piece in line)
        is_number = any(_NUMBER.fullmatch(piece.text) for piece in line)
        if (mixed and not is_by_column) or ((is_tight or goes_on) and not is_number):
            rows[-1] += line
        else:
            rows.append(list(line))
    return rows


def _groups(upper: Band, lower: Band, body: Band) -> bool:
    """Whether the first row names groups of the columns that the second names."""
    names, labels = spans(upper), spans(lower)
    lacks_corner = max(names[0].left, labels[0].left) > spans(body)[0].right
    are_words = not any(_NUMBER.fullmatch(piece.text) for piece in lower)
    has_values = any(_NUMBER.match(piece.text) for piece in lower)  # Such as "09:00" or "12 kg".
    is_header = _is_bold(lower) or (lacks_corner and not has_values and len(names) * 2 <= len(labels) + 2)
    return len(names) < len(labels) and are_words and is_header


def _with_their_labels(found: list[Span], header: Band, body: Band) -> list[Span]:
    """A label and its values may not overlap, as where it is centred and they stand on the left or on the right."""
    filled = {own[0] for piece in body if len(own := [each for each in found if overlap(each, piece)]) == 1}
    kinds = "".join(
        ("-" if column in filled else "L") if any(overlap(column, piece) for piece in header) else "V"
        for column in found
    )
    joined = list(found)
    # Values before the first label are its own only if the last label has none after it. Else they name the rows.
    for pair in reversed(list(re.finditer("VL(?=(VL)*(?!V))|LV", kinds))):
        joined[pair.start() : pair.end()] = [Span(found[pair.start()].left, found[pair.start() + 1].right)]
    return joined


def cells(row: Band, found: list[Span]) -> Row:
    placed = [EMPTY] * len(found)
    groups: list[tuple[list[int], Band]] = []
    for piece in sorted(row, key=lambda piece: piece.left):
        nearest = min(range(len(found)), key=lambda at: max(found[at].left - piece.right, piece.left - found[at].right))
        places = [at for at, column in enumerate(found) if overlap(piece, column)] or [nearest]
        if groups and places[0] <= groups[-1][0][-1]:
            groups[-1] = sorted({*groups[-1][0], *places}), [*groups[-1][1], piece]
        else:
            groups.append((places, [piece]))
    for places, pieces in groups:
        placed[places[0] : places[-1] + 1] = [cell(pieces, columns=len(places))] * (places[-1] - places[0] + 1)
    return placed


def _group_cells(upper: Band, lower: Band, found: list[Span]) -> Row:
    """A group's name stands over the first of its columns, or in the middle of them."""
    names = spans(upper)
    has_corner = overlap(names[0], found[0]) and (len(names) > 1 or len(lower) < len(found))
    is_left = all(any(abs(name.left - piece.left) < 1 for piece in lower) for name in names[has_corner:])
    owners: list[Span | None] = [names[0] if has_corner else None]
    for column in found[1:]:
        if is_left:
            owners.append(next((name for name in reversed(names[has_corner:]) if name.left < column.right), None))
        else:
            owners.append(min(names[has_corner:], key=lambda name: abs(sum(name) - sum(column)), default=None))
    named = {name: cell([p for p in upper if overlap(p, name)], columns=max(owners.count(name), 1)) for name in names}
    return [named[name] if name else EMPTY for name in owners] if set(names) <= set(owners) else cells(upper, found)
