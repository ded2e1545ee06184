"""Taking a grid apart: a sheet may hold several tables, with titles above them and remarks below."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from msgspec.structs import replace

from engine.documents.tables import header, stacked, vocabulary
from engine.documents.tables.grid import Row, Table
from engine.documents.tables.header import Header, Kind
from engine.documents.tables.lines import CODE, LONGEST_LABEL, WORDS, Line, continues, lines_of, usual_shapes
from engine.documents.tables.stacked import SAMPLE, Begins


@dataclass
class Group:
    name: str
    """From a row of its own among the table's rows, such as `Road bikes`. It may be empty."""
    lines: list[Line]


@dataclass
class Part:
    """One table. Its labels and lines may have empty columns, where another table of the sheet has its own."""

    kind: Kind
    above: list[str]
    labels: list[str]
    header: list[Line]
    groups: list[Group] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [line for group in self.groups for line in group.lines]


def parts_of(table: Table) -> list[Part]:
    rows = table.rows
    if marked := table.header_rows:
        header_cells = {id(cell): replace(cell, header=True) for row in rows[:marked] for cell in row}
        reach = marked + max((cell.rows for cell in header_cells.values()), default=1)
        rows = [
            [header_cells.get(id(cell), cell) if at < marked or cell.rows > 1 else cell for cell in row]
            for at, row in enumerate(rows[:reach])
        ] + rows[reach:]
    return [part for side in _sides(rows) for part in _stacked(lines_of(side), table.header_rows == 0)]


def _sides(rows: list[Row]) -> Iterator[list[Row]]:
    """The tables that stand side by side, without the columns that are empty or only widen a merged cell."""
    blocks: list[list[int]] = [[]]
    for at in range(len(rows[0]) if rows else 0):
        if any(row[at].text and not (at and continues(row[at], row[at - 1])) for row in rows):
            blocks[-1].append(at)
        elif blocks[-1] and not any(row[at].text and row[at].columns < 4 for row in rows):
            blocks.append([])
    kept = blocks[0]
    for left, right in pairwise(filter(None, blocks)):
        if _stand_apart(_columns(rows, left), _columns(rows, right)):
            yield _columns(rows, kept)
            kept = []
        kept = kept + right
    if kept:
        yield rows if len(kept) == len(rows[0]) else _columns(rows, kept)


def _columns(rows: list[Row], places: Sequence[int]) -> list[Row]:
    return [[row[at] for at in places] for row in rows]


def _stand_apart(left: list[Row], right: list[Row]) -> bool:
    """An empty column may also be a mere space within one table. Then the right side has no row of its own."""
    sides = lines_of(left), lines_of(right)
    one, other = ([line for line in side if not line.is_lone] for side in sides)
    if len(one) < 2 or len(other) < 2:
        return False
    has_keys = usual_shapes(other[1:SAMPLE]).get(0) in (WORDS, CODE) and all(line.cells[0].text for line in other[1:])
    name = other[0].filled[0].text
    if name == one[0].filled[0].text:
        return has_keys or header.fields(other[0]) > 0
    if not has_keys or any(line.gap for line in other[1:]):
        return False
    if {other[0].number, other[-1].number} - {line.number for line in sides[0]}:
        return True
    return one[-1].number - sides[1][-1].number > (0 if vocabulary.KEY.fullmatch(name) else 1)


def _stacked(lines: list[Line], has_no_header: bool) -> Iterator[Part]:
    start, begins = 0, Begins.YES
    while start < len(lines):
        first = stacked.sample(lines, start)
        found = header.find(first)
        if found.kind is Kind.LABELLED and (has_no_header or begins is Begins.PERHAPS):
            found = Header(Kind.GRID, found.begins, found.begins, [])
        above = [_plain(line) for line in first[: found.begins]]
        part = Part(found.kind, above, found.labels, first[found.begins : found.ends])
        end, begins = stacked.end(lines, start, found, first)
        repeated = [line.texts for line in part.header]  # As at the top of each printed page.
        body = lines[start + found.ends : end]
        titles = [line for line, below in pairwise(body) if line.is_lone and [below.texts] == repeated[:1]]
        again = {line.number for line in titles if _plain(line) in above}
        named = {line.number for line in titles} - again
        if named and above and len(above[-1]) <= LONGEST_LABEL:  # Tables that share their header, each with a title.
            part.groups.append(Group(above.pop(), []))
        _group(part, [line for line in body if line.texts not in repeated and line.number not in again], named)
        yield part
        start = end


def _group(part: Part, body: list[Line], known_names: set[int]) -> None:
    """A cell that has its row to itself names the rows below it, or is a remark, or is a row without values."""
    left = min((min(line.columns) for line in (*part.header, *body[:SAMPLE])), default=0)

    def stands_alone(line: Line) -> bool:
        return line.is_lone and bool(line.cells[left].text)

    end = len(body)
    while end and (stands_alone(body[end - 1]) or (body[end - 1].is_lone and not part.labels)):
        end -= 1
    body, below = body[:end], body[end:]
    lone = [line for line in body if stands_alone(line)]
    keys_are_bold = any(line.cells[left].bold for line in body[:SAMPLE] if not line.is_lone)
    styled = [line for line in lone if len(line.columns) > 1 or (line.is_bold and not keys_are_bold)]
    by_place = any(line.gap for line in lone) or (len(lone) > 1 and lone[0] is body[0])
    names = known_names | {line.number for line in styled or (lone if by_place else [])}
    for line in body:
        if line.number not in names:
            part.groups = part.groups or [Group("", [])]
            part.groups[-1].lines.append(line)
        elif len(name := line.filled[0].text) > LONGEST_LABEL:
            part.remarks.append(name)
        elif part.groups and not part.groups[-1].lines:
            part.groups[-1].name += f" > {name}"
        else:
            part.groups.append(Group(name, []))
    if part.groups and not part.groups[-1].lines:
        part.remarks.append(part.groups.pop().name)
    part.remarks += [line.filled[0].text for line in below]


def _plain(line: Line) -> str:
    texts = [cell.text for cell in line.filled]
    return pair(*texts) if len(texts) == 2 else " | ".join(texts)


def pair(key: str, value: str) -> str:
    return f"{key.removesuffix(':')}: {value}" if key and value else key or value
