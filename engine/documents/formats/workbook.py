"""What the readers of Excel's and LibreOffice's workbooks share: from a sheet's cells to the tables that one sees."""

import datetime
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from engine.documents.document import Document, listed
from engine.documents.formats import marks, number_formats
from engine.documents.tables.grid import EMPTY, Cell, Row, Table, check_size
from engine.documents.tables.lines import lines_of

NO_RESULTS = "Formulas without a stored result were not read. Open the file in Excel, and save it again."
DRAWINGS = "Pictures, charts and text boxes were not read."
BLANKED = "Cells that their number format hides were left out."
WHITE = "Cells that are white on white were left out."

_MOST_FROZEN = 20
_MARGIN_PART = re.compile(r"&[LCR]|\n")
_MARGIN_STYLE = re.compile(r'&("[^"]*"|\d+|K[\w+-]{6}|[BIUESXYOH])')


class Area(NamedTuple):
    """Rows and columns count from 0."""

    rows: range
    columns: range


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    cells: dict[int, dict[int, Cell]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column, those that have text."""
    merges: list[Area] = field(default_factory=list)
    tables: list[Area] = field(default_factory=list)
    """What the file calls a table or filters as one. Its first row is a header."""
    frozen_rows: int = 0
    hidden_rows: set[int] = field(default_factory=set)
    """Without those that a filter or an outline has only folded away."""
    hidden_columns: set[int] = field(default_factory=set)
    margins: list[str] = field(default_factory=list)
    """The texts in the header and footer of its printed pages."""


def cell(value: object, style: str, *, bold: bool, struck: bool) -> Cell:
    """A cell of Excel's, with the text that its number format gives."""
    typed: bool | float | datetime.date | None = None
    match value:
        case bool():
            text, typed = str(value).upper(), value
        case int() | float():
            text, typed = number_formats.number(value, style)
        case datetime.date() | datetime.time() | datetime.timedelta():
            text = number_formats.moment(value, style)
            typed = value if isinstance(value, datetime.date) and text[:4] == f"{value.year:04}" else None
        case _:
            text = number_formats.text(str(value).replace("\r\n", "\n").strip(), style)
    return Cell(marks.struck(text), bold=bold) if struck and text else Cell(text, typed, bold=bold)


def run(text: str, before: str, position: str | None, *, struck: bool) -> str:
    """A stretch of a cell's text that has a font of its own."""
    core = marked = text.strip()
    if position in ("superscript", "subscript"):
        marked = (marks.raised if position == "superscript" else marks.lowered)(core, before)
    return text.replace(core, marks.struck(marked) if struck else marked) if core else text


def linked(text: str, address: str | None) -> str:
    """A link to another cell or to a file on the author's disk leads a customer nowhere."""
    if not (text and address and address.lower().startswith(("http://", "https://", "mailto:", "tel:"))):
        return text
    if text.rstrip("/") in (address.rstrip("/"), address.partition(":")[2].strip("/")):
        return address if "//" in address else text
    return f"[{text}]({address.replace(' ', '%20').replace('(', '%28').replace(')', '%29')})"


def has_colour(number_format: str) -> bool:
    return bool(re.search(r"\[(black|blue|cyan|green|magenta|red|yellow|color)", number_format, re.IGNORECASE))


def printed(margin: str) -> list[str]:
    """The parts of Excel's code for a header or footer, but for those with a field, such as the page's number."""
    parts = _MARGIN_PART.split(_MARGIN_STYLE.sub("", margin.replace("&&", "\0")))
    return [part.replace("\0", "&") for part in parts if "&" not in part]


def folded_by_outline(hidden: Collection[int], levels: Mapping[int, int]) -> set[int]:
    """The rows of groups that are closed. A hidden row in an open group was hidden by hand."""
    folded: set[int] = set()
    for level in set(levels.values()) - {0}:
        rows = sorted(row for row, own in levels.items() if own >= level)
        for _, run in groupby(enumerate(rows), key=lambda each: each[1] - each[0]):
            group = [row for _, row in run]
            if all(row in hidden for row in group):
                folded.update(group)
    return folded


def document(sheets: Iterable[Sheet], notes: Iterable[str] = ()) -> Document:
    tables: list[Table] = []
    margins: list[str] = []
    left_out: dict[str, list[str]] = {"sheets": [], "columns": [], "rows": []}
    for sheet in sheets:
        if sheet.is_hidden:
            left_out["sheets"] += [sheet.name] if sheet.cells else []
            continue
        columns = {column for cells in sheet.cells.values() for column in cells}
        left_out["columns"] += (f"{sheet.name}!{_letters(each)}" for each in sorted(columns & sheet.hidden_columns))
        left_out["rows"] += (f"{sheet.name}!{row + 1}" for row in sorted(sheet.cells.keys() & sheet.hidden_rows))
        tables += _tables(sheet, columns)
        margins += sheet.margins
    hidden = [f"Hidden {kind} were left out: {listed(names)}." for kind, names in left_out.items() if names]
    return Document([marks.margin_section(margins)], notes=[*hidden, *notes], sheets=tables)


def _tables(sheet: Sheet, filled_columns: set[int]) -> Iterator[Table]:
    """The sheet as one grid, but for declared tables that have another at their left: each is a grid of its own."""
    if not filled_columns:
        return
    _mark_headers(sheet)
    _spread_merges(sheet, max(sheet.cells), max(filled_columns))
    beside = []
    for area in sheet.tables:
        if any(other.columns.stop <= area.columns.start and _overlap(other.rows, area.rows) for other in sheet.tables):
            rows = [row for row in sheet.cells if area.rows.start - 1 <= row < area.rows.stop]
            own = {row: [at for at in sheet.cells[row] if at in area.columns] for row in rows}
            beside.append({row: {at: sheet.cells[row].pop(at) for at in places} for row, places in own.items()})
    for cells in (sheet.cells, *beside):
        rows = _with_gaps([row for row, each in cells.items() if each], sheet.hidden_rows)
        columns = _with_gaps({column for each in cells.values() for column in each}, sheet.hidden_columns)
        check_size(len(rows) * len(columns))
        grid = [[cells.get(row, {}).get(column, EMPTY) for column in columns] for row in rows]
        if cells is sheet.cells:
            _mark_frozen(grid[: bisect_left(rows, sheet.frozen_rows)], grid)
        yield Table(grid, title=sheet.name)


def _mark_headers(sheet: Sheet) -> None:
    for area in sheet.tables:
        cells = sheet.cells.get(area.rows.start, {})
        cells.update({at: replace(each, header=True) for at, each in cells.items() if at in area.columns})


def _mark_frozen(frozen: list[Row], grid: list[Row]) -> None:
    """One frozen row below the title is the header. Of several, the last may be data that was frozen by mistake."""
    lines = [line for line in lines_of(frozen[: _MOST_FROZEN + 1]) if not line.is_lone]
    if not lines or len(frozen) > _MOST_FROZEN or any(line.is_marked for line in lines):
        return
    last, below = lines[-1], lines_of(grid[len(frozen) : len(frozen) + _MOST_FROZEN])
    is_full = all(len(last.columns) >= len(line.columns) - 1 for line in below[:1])
    if is_full and len(lines) == 1:
        own = {id(each): replace(each, header=True) for each in last.filled}
        for row in grid[: len(frozen) + _MOST_FROZEN]:
            row[:] = [own.get(id(each), each) for each in row]


def _spread_merges(sheet: Sheet, last_row: int, last_column: int) -> None:
    covered = 0
    for area in sheet.merges:
        if first := sheet.cells.get(area.rows.start, {}).get(area.columns.start):
            rows = range(area.rows.start, min(area.rows.stop, last_row + 1))
            columns = range(area.columns.start, min(area.columns.stop, last_column + 1))
            check_size(covered := covered + len(rows) * len(columns))
            merged = dict.fromkeys(columns, replace(first, rows=len(area.rows), columns=len(area.columns)))
            for row in rows:
                sheet.cells[row].update(merged)


def _with_gaps(filled: Iterable[int], hidden: set[int]) -> list[int]:
    """The visible ones of these rows or columns, and up to two empty ones from each gap between them."""
    visible, away = sorted(set(filled) - hidden), sorted(hidden)
    found = visible[:1]
    for one, other in pairwise(visible):
        if other - one - 1 > bisect_left(away, other) - bisect_right(away, one):
            empty = (each for each in range(one + 1, other) if each not in hidden)
            found += (each for each, _ in zip(empty, range(2), strict=False))
        found.append(other)
    return found


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
