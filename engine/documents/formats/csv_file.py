"""CSV, with commas, semicolons, tabs or bars between its cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from engine.documents.document import Document, decode, unreadable
from engine.documents.formats import Report, table
from engine.documents.jobs import Read

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)

csv.field_size_limit(2**30)


def read(job: Read, progress: Report) -> Document:
    text = decode(job.content, job.charset)
    if declared := _DECLARED.match(text):  # Excel's own hint.
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _evenness(text[:200_000], each))
    reader = _reader(text, delimiter)
    rows, lines, line = [], [], 1
    for cells in reader:
        if any(row := [cell.strip() for cell in cells]):
            rows.append(row)
            lines.append(line)
        line = reader.line_num + 1
    if rows:
        _refuse_open_quote(text, delimiter, lines[-1])
        place = table.header_place(rows)
        for row, line in zip(rows[place:], lines[place:], strict=True):
            if any(row[len(rows[place]) :]):
                raise unreadable(
                    f"Line {line} has {len(row)} cells, and the header in line {lines[place]} has "
                    f"{len(rows[place])}. Put quotes around a value that holds {delimiter!r}."
                )
    return table.read_rows(rows)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _evenness(text: str, delimiter: str) -> int:
    """How many rows the delimiter cuts into the same number of cells. `csv.Sniffer` is misled by a title above them."""
    rows = islice(_reader(text, delimiter), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _refuse_open_quote(text: str, delimiter: str, line: int) -> None:
    """A quote that is never closed makes one cell of all the rows below it."""
    rest = text.split("\n", line - 1)[-1]
    if len(list(islice(_reader(rest + "\nend", delimiter), 2))) < 2:
        raise unreadable(f"Line {line} opens a quote that is never closed.")
