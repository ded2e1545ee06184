"""Cells and tables, as a file gives them."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from engine.errors import TooLarge

MOST_CELLS = 20_000_000
"""With the empty ones, and with every place that a merged cell covers."""
_WIDEST_SPAN = 1000


class Cell(Struct, frozen=True, gc=False):
    text: str = ""
    """As a reader sees it, with no space around it. It may have several lines, and links as in Markdown."""
    value: bool | float | datetime.date | None = None
    """Only where the file itself has a type for it."""
    rows: int = 1
    columns: int = 1
    """How far it spans down and to the right."""
    header: bool = False
    """The file calls it a header, of its column or of its row."""
    bold: bool = False
    """All of its text is bold, which is a hint and no more."""


EMPTY = Cell()

Row = list[Cell]


@dataclass
class Table:
    rows: list[Row]
    """All are equally long, and a merged cell is the same object in each place that it covers."""
    header_rows: int | None = None
    """How many rows at the top the file calls the header. None where it does not say, and 0 where it says "none"."""
    title: str = ""
    """Its caption, or the name of its sheet."""

    @classmethod
    def flowing(cls, rows: Sequence[Iterable[Cell]], header_rows: int | None = None, title: str = "") -> "Table":
        """From rows that skip the places which a merged cell covers, as HTML's do."""
        return cls(_expanded(rows, lists_covered=False), header_rows, title)

    @classmethod
    def placed(cls, rows: Sequence[Iterable[Cell]], header_rows: int | None = None, title: str = "") -> "Table":
        """From rows that have a cell in every place, as a sheet's do. What a merged cell covers is ignored."""
        return cls(_expanded(rows, lists_covered=True), header_rows, title)


def check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TooLarge("document_too_large", f"A table in it has over {MOST_CELLS:,} cells. Split it.")


def _expanded(rows: Sequence[Iterable[Cell]], *, lists_covered: bool) -> list[Row]:
    grid: list[Row] = []
    spanning: dict[int, tuple[Cell, int]] = {}  # By column: a merged cell, and the first row below it.
    width = 0
    for number, cells in enumerate(rows):
        spanning = {column: span for column, span in spanning.items() if span[1] > number}
        row: Row = []
        for cell in cells:
            while not lists_covered and len(row) in spanning:
                row.append(spanning[len(row)][0])
            if len(row) in spanning:
                row.append(spanning[len(row)][0])
                continue
            if cell.rows > 1 or cell.columns > 1:
                columns = range(len(row), len(row) + min(cell.columns, _WIDEST_SPAN))
                spanning.update(dict.fromkeys(columns, (cell, number + max(cell.rows, 1))))
            row.append(cell)
        for column in range(len(row), max(spanning, default=-1) + 1):
            row.append(spanning[column][0] if column in spanning else EMPTY)
        width = max(width, len(row))
        check_size(width * (number + 1))
        grid.append(row)
    for row in grid:
        row.extend([EMPTY] * (width - len(row)))
    return grid
