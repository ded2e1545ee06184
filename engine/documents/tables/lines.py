"""A table's rows, with what tells a header from data: their gaps, their marks, and the shapes of their cells."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from engine.documents.tables import values, vocabulary
from engine.documents.tables.grid import Cell, Row

LONGEST_LABEL = 200

WORDS = "words"
CODE = "code"
"""Words with digits, as in `BR-2010` or `Zone 1`."""
NUMBER = "number"
"""Also with a currency. Any other unit makes a shape of its own, such as `number kg`."""
NO_VALUE = "no value"
"""Such as `n/a` or `on request`."""

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)
_ADDRESS = re.compile(r"(https?://|www\.)\S+|[^\s@]+@[^\s@]+|\+?\(?\d[\d ()/-]{6,}")
_DIGIT = re.compile(r"\d")


class Line(Struct):
    """A row that has some text."""

    number: int
    """Its place among the table's rows."""
    cells: Row
    gap: int
    """How many empty rows lie above it."""
    filled: list[Cell]
    """The cells that have text, a merged one once."""

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    @property
    def columns(self) -> set[int]:
        return {place for place, cell in enumerate(self.cells) if cell.text}

    @property
    def is_lone(self) -> bool:
        return len(self.filled) == 1

    @property
    def is_marked(self) -> bool:
        return all(cell.header for cell in self.filled)

    @property
    def is_bold(self) -> bool:
        return all(cell.bold for cell in self.filled)

    @property
    def could_be_labels(self) -> bool:
        return all(len(cell.text) <= LONGEST_LABEL and shape(cell) in (WORDS, CODE) for cell in self.filled)


def lines_of(rows: Iterable[Row]) -> list[Line]:
    """Rows that only continue the merged cells above them are left out."""
    lines: list[Line] = []
    gap = 0
    for number, row in enumerate(rows):
        filled = [cell for at, cell in enumerate(row) if cell.text and not (at and continues(cell, row[at - 1]))]
        if not filled:
            gap += 1
        elif not (lines and all(continues(a, b) for a, b in zip(row, lines[-1].cells, strict=True) if a.text)):
            lines.append(Line(number, row, gap, filled))
            gap = 0
    if len(lines) > 2 and all(line.gap for line in lines[1:]):  # The file has an empty line after each row.
        usual = min(line.gap for line in lines[1:])
        for line in lines:
            line.gap = max(line.gap - usual, 0)
    return lines


def columns_of(lines: Iterable[Line]) -> set[int]:
    return {place for line in lines for place in line.columns}


def continues(cell: Cell, neighbour: Cell) -> bool:
    return cell is neighbour and (cell.rows > 1 or cell.columns > 1)


def shape(cell: Cell) -> str:
    if isinstance(cell.value, datetime.date):
        return "date"
    found = _shape(cell.text[:LONGEST_LABEL])
    return NUMBER if isinstance(cell.value, float) and not found.startswith(NUMBER) else found


def usual_shapes(lines: Sequence[Line]) -> dict[int, str]:
    """By column, the shape that most of its values have, if there is one."""
    found = {}
    for place, column in enumerate(zip(*(line.cells for line in lines), strict=True)):
        counts = Counter(each for cell in column if cell.text and (each := shape(cell)) != NO_VALUE)
        for usual, count in counts.most_common(1):
            if count > counts.total() * 0.6:
                found[place] = usual
    return found


@lru_cache(10_000)
def _shape(text: str) -> str:
    if vocabulary.INSTEAD_OF_A_VALUE.fullmatch(text):
        return NO_VALUE
    if values.days(text):
        return "date"
    if amount := values.amount(text):
        return NUMBER if values.is_currency(amount.unit) else f"{NUMBER} {amount.unit.removesuffix('s')}".strip()
    if _CLOCK.fullmatch(text):
        return "time"
    if _ADDRESS.fullmatch(text):
        return "address"
    return CODE if _DIGIT.search(text) and len(text) < 40 else WORDS
