"""Excel's workbooks of before 2007, and what shops' exports save under their ending."""

import datetime
import io
import struct
from typing import Any

import xlrd
from msgspec.structs import replace

from engine.documents.document import Document, unreadable
from engine.documents.formats import Report, csv_file, marks, notes, workbook
from engine.documents.formats.workbook import Area, Sheet
from engine.documents.jobs import Read

_BEGINNING, _END, _FILTERED = 0x809, 0x0A, 0x9B
"""The numbers of the file's records."""


def read(job: Read, progress: Report) -> Document:
    kind = xlrd.inspect_format(content=job.content)
    if kind == "xlsx":
        from engine.documents.formats import xlsx

        return xlsx.read(job, progress)
    if kind is None and b"<table" in job.content.lower():
        if b"urn:schemas-microsoft-com:office:spreadsheet" in job.content[:2000]:
            raise unreadable("The file is an XML spreadsheet. Save it as .xlsx.")
        from engine.documents.formats import html

        return html.read(job, progress)
    if kind is None:
        return csv_file.read(job, progress)
    try:
        # What is read on demand keeps the file's records at hand.
        book = xlrd.open_workbook(
            file_contents=job.content, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise unreadable("The file is encrypted. Save it anew without a password.") from None
        raise
    left_out: list[str] = []
    filtered = _filtered_sheets(book)
    sheets = [_sheet(book, book.sheet_by_index(at), at in filtered, left_out) for at in range(book.nsheets)]
    return workbook.document(sheets, left_out)


def _sheet(book: Any, source: Any, is_filtered: bool, left_out: list[str]) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility))
    for row in range(source.nrows):
        for column, each in enumerate(source.row(row)):
            if each.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                continue
            look = book.xf_list[each.xf_index]
            font, style = book.font_list[look.font_index], book.format_map[look.format_key].format_str or ""
            runs = source.rich_text_runlist_map.get((row, column))
            if _is_white_on_white(book, font, look.background) and not (runs or workbook.has_colour(style)):
                left_out += [] if sheet.is_hidden else [workbook.WHITE]
                continue
            value = _rich(book, each.value, [(0, look.font_index), *runs]) if runs else _value(book, each, style, font)
            cell = workbook.cell(value, style, bold=font.weight >= 700, struck=bool(font.struck_out) and not runs)
            if link := source.hyperlink_map.get((row, column)):
                address = f"{link.url_or_path}#{link.textmark}" if link.textmark else link.url_or_path
                cell = replace(cell, text=workbook.linked(cell.text, address if link.type == "url" else None))
            if cell.text:
                sheet.cells[row][column] = cell
            elif value and str(value).strip() and not sheet.is_hidden:
                left_out.append(workbook.BLANKED)
    left_out += [notes.COMMENTS] if source.cell_note_map else []
    sheet.merges = [Area(range(top, bottom), range(left, right)) for top, bottom, left, right in source.merged_cells]
    sheet.frozen_rows = source.horz_split_pos if source.panes_are_frozen else 0
    sheet.hidden_columns = {at for at, column in source.colinfo_map.items() if column.hidden or not column.width}
    hidden = {at for at, row in source.rowinfo_map.items() if row.hidden}
    hidden -= workbook.folded_by_outline(hidden, {at: row.outline_level for at, row in source.rowinfo_map.items()})
    for name in book.name_map.get("_filterdatabase", ()):
        if name.scope == source.number and name.result and name.result.kind == xlrd.oREF and name.result.value:
            _, _, top, bottom, left, right = name.result.value[0].coords
            sheet.tables.append(Area(range(top, bottom), range(left, right)))
            hidden = {row for row in hidden if not (is_filtered and top <= row < bottom)}
    sheet.hidden_rows = hidden
    return sheet


def _is_white_on_white(book: Any, font: Any, fill: Any) -> bool:
    colours = [font.colour_index, *([fill.pattern_colour_index] if fill.fill_pattern else [])]
    return all(book.colour_map.get(each) == (255, 255, 255) for each in colours)


def _value(book: Any, cell: Any, style: str, font: Any) -> object:
    match cell.ctype:
        case xlrd.XL_CELL_TEXT:
            return marks.symbols(cell.value, font.name)
        case xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#N/A")
        case xlrd.XL_CELL_DATE if 0 <= cell.value < 2_900_000:
            if "[h" in style.lower():
                return datetime.timedelta(days=cell.value)
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
    return cell.value


def _rich(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    written = ""
    for (start, font_index), (end, _) in zip(runs, [*runs[1:], (len(text), 0)], strict=True):
        font = book.font_list[font_index]
        position = {1: "superscript", 2: "subscript"}.get(font.escapement)
        written += workbook.run(text[start:end], written, position, struck=bool(font.struck_out))
    return written


def _filtered_sheets(book: Any) -> set[int]:
    """The sheets in which a filter has folded rows away. xlrd passes over the record that says so."""
    found: set[int] = set()
    place, end, depth, number, is_worksheet = book.base, book.base + book.stream_len, 0, -1, False
    while place + 4 <= min(end, len(book.mem)):
        record, size = struct.unpack_from("<HH", book.mem, place)
        if record == _BEGINNING:
            if not depth:
                is_worksheet = book.mem[place + 6 : place + 8] == b"\x10\x00"
                number += is_worksheet
            depth += 1
        elif record == _END:
            depth -= 1
        elif record == _FILTERED and is_worksheet:
            found.add(number)
        place += 4 + size
    return found
