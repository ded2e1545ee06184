"""CSV, with commas, semicolons, tabs or bars between its cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from engine.documents.document import Document, decode_with_notes, unreadable
from engine.documents.formats import Report
from engine.documents.jobs import Read
from engine.documents.tables.grid import EMPTY, Cell, Row, Table
from engine.documents.tables.parts import parts_of

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_FENCED = re.compile(r"```\w*\n(.*\n)```\n*", re.DOTALL)
_AS_TEXT = re.compile(r'="[^"]*"')

csv.field_size_limit(2**30)


def read(job: Read, progress: Report) -> Document:
    text, notes = decode_with_notes(job.content, job.charset)
    if fenced := _FENCED.fullmatch(text):  # As it is copied from a chat.
        text = f"\n{fenced[1]}"
    if declared := _DECLARED.match(text):  # Excel's own hint.
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _evenness(text[:200_000], each))
    reader = _reader(text, delimiter)
    rows, lines, line = [], [], 1
    for cells in reader:
        rows.append([Cell(_value(own)) if (own := cell.strip()) else EMPTY for cell in cells])
        lines.append(line)
        line = reader.line_num + 1
    table = Table.placed(rows)
    if filled := [line for line, row in zip(lines, rows, strict=True) if any(cell.text for cell in row)]:
        _refuse_open_quote(text, delimiter, filled[-1])
    if len({len(row) for row in rows if row}) > 1:
        _refuse_shifted_cells(table, rows, lines, delimiter)
    return Document([], notes=notes, sheets=[table])


def _value(text: str) -> str:
    """Exports write ="00042", so that Excel keeps the zeros."""
    return text[2:-1] if text[0] == "=" and _AS_TEXT.fullmatch(text) else text


def _refuse_shifted_cells(table: Table, rows: list[Row], lines: list[int], delimiter: str) -> None:
    """A delimiter inside a value moves all the values after it under the wrong labels."""
    for part in parts_of(table):
        if part.labels and (found := part.lines):
            top = max((line.number for line in part.header or found[:1]), key=lambda number: len(rows[number]))
            for line in found:
                if any(cell.text for cell in rows[line.number][len(rows[top]) :]):
                    raise unreadable(
                        f"Line {lines[line.number]} has {len(rows[line.number])} cells, and the header in line "
                        f"{lines[top]} has {len(rows[top])}. Put quotes around a value that holds {delimiter!r}."
                    )


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _evenness(text: str, delimiter: str) -> int:
    """How many rows the delimiter cuts into the same number of cells. `csv.Sniffer` is misled by a title above them."""
    rows = [row for row in islice(_reader(text, delimiter), 200) if row]
    most = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    is_chance = most == 1 and len(rows) > 2 and len(rows[0]) == 1  # One text of a single column holds the sign.
    return 0 if is_chance else most


def _refuse_open_quote(text: str, delimiter: str, line: int) -> None:
    """A quote that is never closed makes one cell of all the rows below it."""
    rest = text.split("\n", line - 1)[-1]
    if len(list(islice(_reader(rest + "\nend", delimiter), 2))) < 2:
        raise unreadable(f"Line {line} opens a quote that is never closed.")
