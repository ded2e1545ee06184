"""Tables whose cells are only lined up with each other, with few lines between them or none."""

import re
from collections.abc import Iterator
from itertools import pairwise

from engine.documents.formats.pdf.rows import NUMBER, rows_of
from engine.documents.formats.pdf.shapes import Band, Piece, Span, columns, gap_between, overlap, spans
from engine.documents.formats.pdf.tables import Found, cell
from engine.documents.tables.grid import EMPTY, Row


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


def table(region: list[Band]) -> Found | None:
    pieces = _without_text_below(region)
    rows = rows_of(pieces)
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


def extend(header: Found, region: list[Band], lines: list[Band]) -> bool:
    """Adds the region's rows if they stand right below the header, which alone has borders, as in many sheets."""
    size, bottom = region[0][0].size, max(piece.bottom for piece in header.pieces)
    left, right = header.columns[0].left - size, header.columns[-1].right + size
    is_below = 0 < region[0][0].base - bottom < size * 3
    if not (is_below and header.is_only_a_header() and all(left < p.left and p.right < right for p in region[0])):
        return False
    names = [line for line in lines if bottom < line[0].base < region[0][0].base]  # Such as that of the first group.
    pieces = _without_text_below(names + region)
    header.rows += (cells(row, header.columns) for row in rows_of(pieces))
    header.pieces += pieces
    return True


def _without_text_below(region: list[Band]) -> list[Piece]:
    """In the file's order."""
    while len(spans(region[-1])) < 2 and not _ends_a_cell(region):
        region = region[:-1]
    return sorted((piece for line in region for piece in line), key=lambda piece: piece.order)


def _refined(known: list[Span], own: list[Span]) -> list[Span]:
    if len(own) > len(known):
        known, own = own, known
    return spans([*known, *(span for span in own if sum(overlap(span, other) for other in known) == 1)])


def _is_bold(line: Band) -> bool:
    return all(piece.bold for piece in line)


def _continues(run: list[Band], known: list[Span], line: Band, own: list[Span]) -> bool:
    size, gap = run[-1][0].size, gap_between(run[-1], line)
    usual = max(gap_between(*pair) for pair in pairwise(run[-6:])) if len(run) > 2 else size * 1.5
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
    return is_drawn_earlier or (is_indented and gap_between(region[-2], region[-1]) < full[0].size / 2)


def _groups(upper: Band, lower: Band, body: Band) -> bool:
    """Whether the first row names groups of the columns that the second names."""
    names, labels = spans(upper), spans(lower)
    lacks_corner = max(names[0].left, labels[0].left) > spans(body)[0].right
    are_words = not any(NUMBER.fullmatch(piece.text) for piece in lower)
    has_values = any(NUMBER.match(piece.text) for piece in lower)  # Such as "09:00" or "12 kg".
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
