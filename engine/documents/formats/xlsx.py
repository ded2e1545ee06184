"""Excel's workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import openpyxl
from msgspec.structs import replace
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from engine.documents.document import Document
from engine.documents.formats import Report, marks, notes, office, workbook
from engine.documents.formats.workbook import Area, Sheet
from engine.documents.jobs import Read

_LAST_ROW, _LAST_COLUMN = 2**20, 2**14
_WHITES = {("theme", 0), ("indexed", 1), ("indexed", 9)}
_NO_RESULT = re.compile(rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')
_JOINED = r'((?:"[^"]*"|[$A-Z0-9& ])+)'
_LINK_FORMULA = re.compile(rf"=\s*HYPERLINK\({_JOINED}(?:\)|,(?:{_JOINED}\))?)", re.IGNORECASE)
_OPERAND = re.compile(r'"([^"]*)"|(\$?[A-Z]{1,3}\$?[1-9]\d{0,5})|([^& ])')

Links = dict[tuple[int, int], str]


def read(job: Read, progress: Report) -> Document:
    book = openpyxl.load_workbook(office.checked(job.content), data_only=True, keep_links=False, rich_text=True)
    progress(0.6)
    left_out, has_link_formulas = _survey(job.content)
    formulas = openpyxl.load_workbook(io.BytesIO(job.content), read_only=True) if has_link_formulas else None
    sheets = [
        _sheet(each, dict(_formula_links(formulas[each.title], each)) if formulas else {}, left_out)
        for each in book.worksheets
    ]
    return workbook.document(sheets, left_out)


def _survey(content: bytes) -> tuple[list[str], bool]:
    """The notes on what openpyxl passes over, and whether a formula makes a link."""
    left_out, has_link_formulas = [], False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                xml = archive.read(name)
                has_link_formulas |= b"HYPERLINK(" in xml
                left_out += [workbook.NO_RESULTS] if _NO_RESULT.search(xml) else []
            elif name.startswith(("xl/media/", "xl/drawings/drawing")) and (
                "/media/" in name or b"Anchor" in archive.read(name)
            ):
                left_out.append(workbook.DRAWINGS)
            elif name.startswith("xl/comments"):
                left_out.append(notes.COMMENTS)
    return left_out, has_link_formulas


def _sheet(source: Any, links: Links, left_out: list[str]) -> Sheet:
    sheet = Sheet(source.title, source.sheet_state != "visible")
    fonts = source.parent._fonts  # noqa: SLF001  # openpyxl is capped for this. A cell's own `font` is a slow copy.
    white_fonts = {at for at, font in enumerate(fonts) if _is_white(font.color)}
    coloured = _coloured_by_rules(source)
    # The public `iter_rows` would make up every cell up to the last styled one.
    for (row, column), each in source._cells.items():  # noqa: SLF001
        if (value := each.value) is None:
            continue
        font = fonts[font_id := each._style.fontId if each.has_style else 0]  # noqa: SLF001
        is_rich = isinstance(value, CellRichText)
        if font_id in white_fonts and not (is_rich or coloured(row - 1, column - 1)) and _is_plain(each):
            left_out += [] if sheet.is_hidden else [workbook.WHITE]
            continue
        if is_rich or isinstance(value, str):
            value = marks.symbols(unescape(_rich(value, font) if is_rich else value), font.name or "")
        cell = workbook.cell(value, each.number_format, bold=bool(font.b), struck=bool(font.strike) and not is_rich)
        if address := links.get((row, column)) or _address(each.hyperlink):
            cell = replace(cell, text=workbook.linked(cell.text, address))
        if cell.text:
            sheet.cells[row - 1][column - 1] = cell
        elif value and str(value).strip() and not sheet.is_hidden:
            left_out.append(workbook.BLANKED)
    sheet.merges = [_area(merged.coord) for merged in source.merged_cells.ranges]
    sheet.tables = [_area(table.ref) for table in source.tables.values() if table.headerRowCount != 0]
    sheet.tables += [_area(source.auto_filter.ref)] if source.auto_filter.ref else []
    if (pane := source.sheet_view.pane) and pane.state in ("frozen", "frozenSplit"):
        sheet.frozen_rows = int(pane.ySplit or 0)
    parts = (part for each in (source.oddHeader, source.oddFooter) for part in (each.left, each.center, each.right))
    sheet.margins = [text for part in parts for text in workbook.printed(unescape(part.text or ""))]
    sheet.hidden_rows = _hidden_rows(source)
    for letter, columns in source.column_dimensions.items():
        if columns.hidden or columns.width < 0.5:
            first = columns.min or column_index_from_string(letter)
            sheet.hidden_columns.update(range(first - 1, min(columns.max or first, _LAST_COLUMN)))
    return sheet


def _is_white(colour: Any) -> bool:
    if colour is None or colour.tint < 0:
        return False
    return str(colour.value).upper()[-6:] == "FFFFFF" or (colour.type, colour.value) in _WHITES


def _is_plain(cell: Any) -> bool:
    """Neither its fill nor its number format, such as `[Red]0`, gives it a colour."""
    fill = cell.fill
    is_unfilled = not fill.fill_type or (fill.fill_type == "solid" and _is_white(fill.fgColor))
    return is_unfilled and not workbook.has_colour(cell.number_format)


def _coloured_by_rules(source: Any) -> Callable[[int, int], bool]:
    """Whether a table's style or a conditional format may colour the cell in a row and column."""
    references = [each.coord for rule in source.conditional_formatting for each in rule.sqref.ranges]
    tables = source.tables.values()
    references += (table.ref for table in tables if "Dark" in (getattr(table.tableStyleInfo, "name", "") or ""))
    columns = set().union(*{_area(reference).columns for reference in references})
    rows = {_area(table.ref).rows[0] for table in tables}
    rows |= {_area(table.ref).rows[-1] for table in tables if table.totalsRowCount}
    return lambda row, column: row in rows or column in columns


def _hidden_rows(source: Any) -> set[int]:
    rows = {number - 1: row for number, row in source.row_dimensions.items()}
    hidden = {number for number, row in rows.items() if row.hidden or (row.ht is not None and row.ht < 1)}
    hidden -= workbook.folded_by_outline(hidden, {number: row.outlineLevel or 0 for number, row in rows.items()})
    for each in (source.auto_filter, *(table.autoFilter for table in source.tables.values())):
        # Buttons alone fold nothing away: the filter must have something to filter by.
        if each and each.ref and (source.sheet_properties.filterMode or any(map(_has_criteria, each.filterColumn))):
            filtered = _area(each.ref).rows
            hidden = {number for number in hidden if number not in filtered}
    return hidden


def _has_criteria(column: Any) -> bool:
    kinds = (column.filters, column.customFilters, column.top10, column.dynamicFilter, column.colorFilter)
    return any(kind is not None for kind in (*kinds, column.iconFilter))


def _rich(runs: Any, font: Any) -> str:
    """A run without a font of its own has the cell's."""
    text = ""
    for run in runs:
        own, piece = (font, run) if isinstance(run, str) else (run.font, run.text or "")
        text += workbook.run(piece, text, own.vertAlign, struck=bool(own.strike))
    return text


def _address(link: Any) -> str | None:
    return link and link.target and (f"{link.target}#{link.location}" if link.location else link.target)


def _formula_links(formulas: Any, results: Any) -> Iterator[tuple[tuple[int, int], str]]:
    """Where each `HYPERLINK` leads. One that was never worked out gets its text here."""
    formulas.reset_dimensions()
    for row in formulas.iter_rows():
        for each in row:
            formula = isinstance(each.value, str) and _LINK_FORMULA.match(each.value)
            if formula and (address := _joined(formula[1], results)):
                result = results.cell(each.row, each.column)
                result.value = result.value or _joined(formula[2] or "", results) or address
                yield (each.row, each.column), address


def _joined(expression: str, results: Any) -> str:
    """The value of texts and cells with `&` between them, and nothing for any other expression."""
    operands = _OPERAND.findall(expression)
    if any(other for _, _, other in operands):
        return ""
    return "".join(str(results[name.replace("$", "")].value or "") if name else text for text, name, _ in operands)


def _area(reference: str) -> Area:
    left, top, right, bottom = range_boundaries(reference)
    return Area(range((top or 1) - 1, bottom or _LAST_ROW), range((left or 1) - 1, right or _LAST_COLUMN))
