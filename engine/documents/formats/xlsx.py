"""Excel workbooks: the visible sheets, with values much as Excel shows them."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from typing import Any

import openpyxl

from engine.documents.document import Document
from engine.documents.formats import Report, office, table
from engine.documents.jobs import Read

_CURRENCY = re.compile(r'\[\$([^-\]]+)|"([^"]+)"|(?<!\[)([€$£¥])')
_NO_RESULT = re.compile(rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read(job: Read, progress: Report) -> Document:
    workbook = openpyxl.load_workbook(office.checked(job.content), data_only=True, keep_links=False)
    progress(0.7)
    sheets = {s.title: rows for s in workbook.worksheets if s.sheet_state == "visible" and (rows := _rows(s))}
    if len(sheets) == 1:
        document = table.read_rows(sheets.popitem()[1])
    else:
        document = Document([part for name, rows in sheets.items() for part in table.read_rows(rows, name).sections])
    if _lacks_results(job.content):
        document.notes = ["Formulas without a stored result were not read. Open the file in Excel, and save it again."]
    return document


def _lacks_results(content: bytes) -> bool:
    """A program that writes formulas does not work them out. openpyxl shows such a cell as an empty one."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(_NO_RESULT.search(archive.read(name)) for name in sheets)


def _rows(sheet: Any) -> list[table.Row]:
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    # The public `iter_rows` would make up every cell up to the last styled one.
    for (row, column), cell in sheet._cells.items():  # noqa: SLF001  # openpyxl is capped for this.
        if cell.value is not None and (text := _shown(cell.value, cell.number_format)):
            rows[row][column] = text
    for merged in sheet.merged_cells.ranges:  # A value that spans rows holds for each of them.
        if text := rows.get(merged.min_row, {}).get(merged.min_col, ""):
            for row in rows.keys() & range(merged.min_row, merged.max_row + 1):
                rows[row][merged.min_col] = text
    columns = sorted({column for cells in rows.values() for column in cells})
    return [[rows[row].get(column, "") for column in columns] for row in sorted(rows)]


def _shown(value: Any, style: str) -> str:
    if isinstance(value, datetime.datetime):
        return str(value.replace(microsecond=0)).removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).replace("_x000D_", "").replace("\r\n", "\n").strip()
    style = style.partition(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", style):
        return f"{value * 100:.12g}%"
    if re.fullmatch("0{2,}", style):
        return f"{value:0{len(style)}.0f}"
    decimals = re.search(r"\.(0+)(?![#0E])", style)
    number = f"{value:.{len(decimals[1])}f}" if decimals else f"{value:.15g}" if isinstance(value, float) else value
    return f"{number} {''.join(unit.groups('')).strip()}".strip() if (unit := _CURRENCY.search(style)) else str(number)
