"""Where a table ends and another begins below it. An empty row alone does not tell: many tables have some."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import takewhile

from engine.documents.tables import header
from engine.documents.tables.header import Header, Kind
from engine.documents.tables.lines import CODE, NO_VALUE, WORDS, Line, columns_of, shape, usual_shapes

SAMPLE = 60
"""How many of a table's first lines decide what its header is."""
_GLANCE = 8
"""How many lines decide whether another table begins."""


class Begins(Enum):
    NO = auto()
    YES = auto()
    PERHAPS = auto()
    """The line is either a header or an odd row, so neither it nor the header above may label what follows."""


def sample(lines: Sequence[Line], start: int) -> list[Line]:
    """The first lines of the table that begins here, up to where another one may begin."""
    taken: list[Line] = []
    rows: list[Line] = []
    for line in lines[start : start + SAMPLE]:
        has_body = len(rows) > 2 or (len(rows) == 2 and not _is_header_still(*rows))
        if has_body and (line.gap or (_is_named(line) and not rows[-1].could_be_labels)):
            break
        taken.append(line)
        rows += [] if line.is_lone else [line]
    return taken


def end(lines: Sequence[Line], start: int, found: Header, first: Sequence[Line]) -> tuple[int, Begins]:
    """Where the next table or its title begins. This one begins at `start`, and `first` is its sample."""
    table = _Table(found, first)
    repeated = [line.texts for line in first[found.begins : found.ends]]
    last = None  # The table's latest row.
    for at in range(start + found.ends, len(lines)):
        if (line := lines[at]).is_lone:
            continue
        is_apart = last is not None and (at > last + 1 or line.gap > 0)
        stands_out = is_apart or line.is_marked or line.is_bold or table.has_words_for_values(line)
        if last is not None and stands_out and line.texts not in repeated:
            begins = table.is_followed_by(line, _rows_below(lines, at), is_apart)
            if begins is not Begins.NO:
                titles = [place for place in range(last + 1, at) if lines[place].gap]
                return (titles[-1] if titles else at if line.gap else last + 1), begins
        last = at
    return len(lines), Begins.NO


def _is_header_still(first: Line, second: Line) -> bool:
    differ = first.columns != second.columns or len(first.filled) != len(second.filled)
    return second.is_marked or header.is_of_units(second) or (second.could_be_labels and differ)


def _is_named(line: Line) -> bool:
    return not line.is_lone and line.could_be_labels and header.fields(line) > len(line.filled) / 2


def _rows_below(lines: Sequence[Line], at: int) -> list[Line]:
    """Up to the next gap. One right below a possible header does not count."""
    below = lines[at + 1 : at + 1 + _GLANCE]
    spared = int(lines[at].could_be_labels or lines[at].is_marked)
    run = [*below[:spared], *takewhile(lambda line: not line.gap, below[spared:])]
    return [line for line in run if not line.is_lone]


class _Table:
    """What a table's first rows look like, against which a later line is held."""

    def __init__(self, found: Header, first: Sequence[Line]) -> None:
        self._kind = found.kind
        self._has_capitals = any(label[:1].isupper() for label in found.labels)
        self._rows = [line for line in first[found.ends :] if not line.is_lone]
        self._columns = columns_of([*first[found.begins : found.ends], *self._rows])
        self._shapes = usual_shapes(self._rows)
        self._of_values = {place: usual for place, usual in self._shapes.items() if usual not in (WORDS, CODE)}

    def has_words_for_values(self, line: Line) -> bool:
        """It is asked of every row, and so is quick."""
        return bool(self._of_values) and all(line.cells[place].text[:1].isalpha() for place in self._of_values)

    def is_followed_by(self, line: Line, below: Sequence[Line], is_apart: bool) -> Begins:
        """Whether another table begins with the line."""
        if not below:
            is_sure = is_apart and not line.columns & self._columns
        elif line.is_marked or (line.is_bold and not below[0].is_bold):
            is_sure = line.could_be_labels or (is_apart and (line.is_marked or not below[0].gap))
        elif not is_apart:
            differs = _is_named(line) or (line.could_be_labels and len(self._of_values) > 1 and self._misfit(below))
            is_sure = differs and header.heads(line, below)
        elif line.could_be_labels:
            return self._by_words(line, below)
        else:
            is_sure = self._is_laid_out_otherwise(line, below)
        return Begins.YES if is_sure else Begins.NO

    def _by_words(self, line: Line, below: Sequence[Line]) -> Begins:
        if columns_of([line, below[0]]) - self._columns or self._misfit(below):
            return Begins.YES
        has_new_values = any(self._shapes.get(at) == WORDS != usual for at, usual in usual_shapes(below).items())
        if (has_new_values or _is_named(line) or self._kind is not Kind.LABELLED) and header.heads(line, below):
            return Begins.YES
        over_values = {line.cells[place].text for place in line.columns & self._of_values.keys()}
        seen = {cell.text for row in (*self._rows, *below) for cell in row.filled}
        if not over_values or seen & over_values or (self._has_capitals and all(map(str.islower, over_values))):
            return Begins.NO
        return Begins.YES if len(over_values) > 1 or header.fields(line) else Begins.PERHAPS

    def _is_laid_out_otherwise(self, line: Line, below: Sequence[Line]) -> bool:
        """For a line that has values: it may still head a matrix, or begin a list of keys and values."""
        is_wider = bool(columns_of([line, below[0]]) - self._columns)
        if (is_wider and self._kind is Kind.PAIRS) or (
            (is_wider or self._misfit([line])) and header.heads(line, below)
        ):
            return True
        if header.has_empty_corner(line, below) and not below[0].gap:
            return all(row.cells[min(below[0].columns)].text for row in self._rows)
        is_pair = len(line.columns) == 2 and self._kind is not Kind.PAIRS
        return is_pair and self._misfit([line]) and self._misfit([line, *below])

    def _misfit(self, lines: Sequence[Line]) -> bool:
        """Most of their values have another shape than this table's in the same column."""
        fits = [
            own == usual
            for line in lines
            for place, usual in self._of_values.items()
            if line.cells[place].text and (own := shape(line.cells[place])) != NO_VALUE
        ]
        return sum(fits) < len(fits) / 2
