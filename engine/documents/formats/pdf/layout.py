"""The order in which a page is read. It is the file's own, except where the page shows a table or columns."""

from collections.abc import Iterator
from itertools import pairwise

from engine.documents.formats.pdf import aligned, direction, prose, ruled
from engine.documents.formats.pdf.shapes import Band, Page, Piece, bands, columns, overlap, spans
from engine.documents.formats.pdf.tables import Found

_MOST_PIECES = 5000
"""A page with more is a map or a plan, and is read in the file's order."""


def texts(pages: list[Page]) -> Iterator[str]:
    open_table: Found | None = None
    for page in pages:
        blocks = _blocks(page)
        tables = sorted((each for each in blocks if isinstance(each, Found)), key=lambda each: each.pieces[0].top)
        loose = [each for each in blocks if isinstance(each, Piece)]
        if open_table:
            _go_on(open_table, tables, loose, blocks)
        open_table = tables[-1] if tables and _ends_the_page(tables[-1], loose, page) else None
        yield "\n\n".join(_written(blocks))


def _written(blocks: list[Piece | Found]) -> Iterator[str]:
    lines: list[Piece] = []
    for block in blocks:
        if isinstance(block, Found):
            yield from (prose.paragraphs(lines), block.written())
            lines = []
        else:
            lines.append(block)
    yield prose.paragraphs(lines)


def _go_on(earlier: Found, tables: list[Found], loose: list[Piece], blocks: list[Piece | Found]) -> None:
    top = min((piece.top for piece in tables[0].pieces), default=0) if tables else float("inf")
    above = bands(piece for piece in loose if piece.bottom < top)
    if tables and all("contin" in line[0].text.lower() or "forts" in line[0].text.lower() for line in above):
        tables[0].go_on_from(earlier)
    elif above and len(own := spans(above[0])) > 1:  # One last row does not look like a table by itself.
        last = Found([aligned.cells(above[0], own)], own, above[0])
        last.go_on_from(earlier)
        if len(last.rows) > 1:
            blocks[:] = [last, *(each for each in blocks if each not in above[0])]


def _ends_the_page(table: Found, loose: list[Piece], page: Page) -> bool:
    bottom = max(piece.bottom for piece in table.pieces)
    return bottom > page.height * 0.6 and len(bands(piece for piece in loose if piece.top > bottom)) <= 2


def _blocks(page: Page) -> list[Piece | Found]:
    if len(page.pieces) > _MOST_PIECES:
        return list(page.pieces)
    with_lines = list(ruled.tables(page))
    groups: list[list[Piece] | Found] = list(with_lines)
    taken = {piece for group in groups for piece in _pieces(group)}
    for flow in _flows([piece for piece in page.pieces if piece not in taken]):
        for region in aligned.regions(lines := bands(flow)):
            if not any(aligned.extend(table, region, lines) for table in with_lines):
                groups += _arranged(region)
    # Each table or reordered group takes the place of its first piece.
    group_of = {piece: group for group in groups for piece in _pieces(group)}
    blocks: list[Piece | Found] = []
    done: set[Piece] = set()
    for piece in page.pieces:
        if piece not in done:
            done.update(_pieces(group := group_of.get(piece, [piece])))
            blocks += [group] if isinstance(group, Found) else group
    return blocks


def _pieces(group: list[Piece] | Found) -> list[Piece]:
    return group.pieces if isinstance(group, Found) else group


def _flows(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Parts the page where the file goes back up to begin a new column of text."""
    start = 0
    for at, (last, piece) in enumerate(pairwise(pieces), 1):
        if piece.base > last.base - last.size * 1.5:
            continue
        left = [each for each in pieces[start:at] if each.bottom > piece.top]
        stop = next((n for n in range(at, len(pieces)) if pieces[n].top > last.bottom), len(pieces))
        right = pieces[at:stop]
        is_tall = len(bands(right)) > 2 and not _is_amid(piece, left)
        if is_tall and (prose.runs_on(right) or (prose.runs_on(left) and not _share_lines(left, right))):
            yield pieces[start:at]
            start = at
    yield pieces[start:]


def _is_amid(piece: Piece, earlier: list[Piece]) -> bool:
    """Whether the lines that are there already reach past it on both sides, as a table's rows do."""
    near = [each for each in earlier if abs(each.base - piece.base) < piece.size * 4]
    return any(line[0].right < piece.left < line[-1].left for line in map(spans, bands(near)))


def _share_lines(left: list[Piece], right: list[Piece]) -> bool:
    """As the columns of a table do, which has about one value for each of its lines."""
    bases = {round(piece.base) for piece in left}
    return all(round(piece.base) in bases for piece in right) and len(spans(right)) == 1


def _arranged(region: list[Band]) -> list[list[Piece] | Found]:
    pieces = sorted((piece for line in region for piece in line), key=lambda piece: piece.order)
    found = columns(region)
    place = {p: next((at for at, column in enumerate(found) if overlap(p, column)), 0) for p in pieces}
    by_column = [[piece for piece in pieces if place[piece] == at] for at in range(len(found))]
    if len(found) > 1 and all(map(prose.runs_on, by_column)):
        changes = sum(place[one] != place[other] for one, other in pairwise(pieces))
        if changes < sum(len(spans(line)) > 1 for line in region):
            return []
        is_backwards = direction.is_right_to_left("".join(piece.text for piece in pieces))
        return [[piece for column in (by_column[::-1] if is_backwards else by_column) for piece in column]]
    if table := aligned.table(region):
        return [table]
    # A value that was filled in later stands beside its label, and far from it in the file.
    return [prose.in_line(region[0])] if sum(len(spans(line)) > 1 for line in region[:2]) == 1 else []
