"""LibreOffice's workbooks. They hold each cell's text as it is shown, beside its value."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree
from msgspec.structs import replace

from engine.documents.document import Document, unreadable
from engine.documents.formats import Report, notes, number_formats, office, workbook
from engine.documents.formats.workbook import Area, Sheet
from engine.documents.jobs import Read
from engine.documents.tables.grid import Cell, check_size

_SPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
_TABLE, _TEXT, _OFFICE, _STYLE, _CONFIG = map(_SPACE, ("table", "text", "office", "style", "config"))
_WEIGHT, _COLOUR, _FILL = (_SPACE("xsl-fo-compatible") + name for name in ("font-weight", "color", "background-color"))
_HREF = "{http://www.w3.org/1999/xlink}href"
_NO_FILLS = ("transparent", "#ffffff")
_RANGE = re.compile(r"\$?'?(.*?)'?\.\$?([A-Z]+)\$?(\d+):.*\.\$?([A-Z]+)\$?(\d+)")
_LINK_FORMULA = re.compile(r'\w+:=HYPERLINK\("([^"]*)"[;)]')
_LAST_ROW, _LAST_COLUMN = 2**20, 2**14


class _Look(NamedTuple):
    bold: bool = False
    struck: bool = False
    position: str | None = None
    is_hidden: bool = False
    is_white: bool = False
    is_filled: bool = False
    """It has a colour behind it, or may get one by a condition."""


def read(job: Read, progress: Report) -> Document:
    with zipfile.ZipFile(office.checked(job.content)) as archive:
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise unreadable("The file is encrypted. Save it anew without a password.")
        reader = _Reader()
        for name in ("styles.xml", "content.xml", "settings.xml"):
            if name in names:
                reader.read(archive.open(name))
    return workbook.document(reader.sheets.values(), sorted(reader.left_out))


class _Reader:
    """It takes the XML a row at a time, because the whole tree would need fifty times the file's size."""

    def __init__(self) -> None:
        self.sheets: dict[str, Sheet] = {}
        self.left_out: set[str] = set()
        self._looks: dict[str, _Look] = {}
        self._sheet = Sheet("")
        self._column_styles: list[str] = []
        self._levels: dict[int, int] = {}
        self._row = self._cells = 0

    def read(self, file: Any) -> None:
        handlers = {
            f"{_STYLE}style": self._style,
            f"{_TABLE}table-column": self._column,
            f"{_TABLE}table-row": self._take_row,
            f"{_TABLE}table": self._end_sheet,
            f"{_TABLE}database-range": self._filter,
            f"{_CONFIG}config-item-map-entry": self._view,
        }
        for _, element in etree.iterparse(file, tag=list(handlers), resolve_entities=False, remove_comments=True):
            handlers[element.tag](element)

    def _style(self, element: Any) -> None:
        look = self._looks.get(element.get(f"{_STYLE}parent-style-name"), _Look())
        own = {name: value for each in element for name, value in each.items()}
        height = own.get(f"{_STYLE}text-position", "0").split()[0]
        strokes = {value for name, value in own.items() if name.endswith(("line-through-style", "line-through-type"))}
        self._looks[element.get(f"{_STYLE}name")] = _Look(
            own[_WEIGHT] in ("bold", "700") if _WEIGHT in own else look.bold,
            "none" not in strokes if strokes else look.struck,
            None if height in ("0", "0%") else "subscript" if height.startswith(("sub", "-")) else "superscript",
            own.get(f"{_TABLE}display") == "false",
            own[_COLOUR].lower() == "#ffffff" if _COLOUR in own else look.is_white,
            f"{_STYLE}condition" in own or (own[_FILL].lower() not in _NO_FILLS if _FILL in own else look.is_filled),
        )

    def _column(self, element: Any) -> None:
        first = len(self._column_styles)
        count = min(int(element.get(f"{_TABLE}number-columns-repeated", 1)), _LAST_COLUMN - first)
        self._column_styles += [element.get(f"{_TABLE}default-cell-style-name", "")] * count
        if element.get(f"{_TABLE}visibility") == "collapse":
            self._sheet.hidden_columns.update(range(first, first + count))

    def _take_row(self, element: Any) -> None:
        rows = range(self._row, min(self._row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), _LAST_ROW))
        self._row = rows.stop
        cells = dict(self._row_cells(element, rows.start))
        self._cells += len(rows) * len(cells)
        check_size(self._cells)
        if cells:
            self._sheet.cells.update((row, dict(cells)) for row in rows)
        if cells or len(rows) < 1000:  # The last element stands for a million empty rows.
            if element.get(f"{_TABLE}visibility") == "collapse":
                self._sheet.hidden_rows.update(rows)
            if level := len(list(element.iterancestors(f"{_TABLE}table-row-group"))):
                self._levels.update(dict.fromkeys(rows, level))
        element.clear()

    def _row_cells(self, row: Any, number: int) -> Iterator[tuple[int, Cell]]:
        column = 0
        for element in row:
            count = int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if element.tag == f"{_TABLE}table-cell" and (element.attrib or len(element)):
                usual = "".join(self._column_styles[column : column + 1])
                style = element.get(f"{_TABLE}style-name") or row.get(f"{_TABLE}default-cell-style-name") or usual
                if (cell := self._cell(element, self._looks.get(style, _Look()))).text:
                    yield from ((each, cell) for each in range(column, min(column + count, _LAST_COLUMN)))
                    down, across = (int(element.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
                    if down > 1 or across > 1:
                        self._sheet.merges.append(Area(range(number, number + down), range(column, column + across)))
            column += count

    def _cell(self, element: Any, look: _Look) -> Cell:
        paragraphs = []
        for each in element:
            if each.tag == f"{_TEXT}p":
                paragraphs.append(self._text(each))
            else:
                self.left_out.add(notes.COMMENTS if each.tag == f"{_OFFICE}annotation" else workbook.DRAWINGS)
        text, kind, formula = (
            "\n".join(paragraphs).strip(),
            element.get(f"{_OFFICE}value-type"),
            element.get(f"{_TABLE}formula"),
        )
        if text and look.is_white and not look.is_filled and element.find(f".//{_TEXT}span") is None:
            self.left_out.add(workbook.WHITE)
            return Cell()
        value: bool | float | datetime.date | None = None
        if kind in ("float", "currency", "percentage") and element.get(f"{_OFFICE}value"):
            plain, value = number_formats.number(
                float(element.get(f"{_OFFICE}value")), "General" + "%" * (kind == "percentage")
            )
            text = text if paragraphs else plain
            if value < 0 and text and not re.search("[-−(]", text):  # A colour alone says that it is negative.
                text = f"-{text}"
        elif kind == "date" and re.search(r"\d+\D+\w+\D+\d+|^$", text):  # 03/04/27 would be ambiguous.
            value = datetime.datetime.fromisoformat(element.get(f"{_OFFICE}date-value"))
            text = number_formats.moment(value, "ymd hm" if ":" in text else "ymd")
        elif formula and not (kind or paragraphs):
            self.left_out.add(workbook.NO_RESULTS)
        if value and not text:
            self.left_out.add(workbook.BLANKED)
        if link := _LINK_FORMULA.match(formula or ""):
            text = workbook.linked(text, link[1])
        cell = Cell(text, value, bold=look.bold)
        return replace(cell, text=workbook.run(text, "", None, struck=True), value=None) if look.struck else cell

    def _text(self, element: Any, before: str = "") -> str:
        text = element.text or ""
        for each in element:
            inner = self._text(each, before + text)
            if each.tag == f"{_TEXT}a":
                inner = workbook.linked(inner, each.get(_HREF))
            elif each.tag == f"{_TEXT}span":
                look = self._looks.get(each.get(f"{_TEXT}style-name"), _Look())
                inner = workbook.run(inner, before + text, look.position, struck=look.struck)
            elif each.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
                inner = "\n" if each.tag == f"{_TEXT}line-break" else " "
            text += inner + (each.tail or "")
        return text

    def _end_sheet(self, element: Any) -> None:
        sheet = self._sheet
        sheet.hidden_rows -= workbook.folded_by_outline(sheet.hidden_rows, self._levels)
        self._sheet, self._column_styles, self._levels, self._row = Sheet(""), [], {}, 0
        if element.getparent().tag == f"{_OFFICE}spreadsheet":
            sheet.name = element.get(f"{_TABLE}name", "")
            sheet.is_hidden = self._looks.get(element.get(f"{_TABLE}style-name"), _Look()).is_hidden
            self.sheets[sheet.name] = sheet
            if element.find(f"{_TABLE}shapes") is not None:
                self.left_out.add(workbook.DRAWINGS)
        element.clear()

    def _filter(self, element: Any) -> None:
        found = _RANGE.fullmatch(element.get(f"{_TABLE}target-range-address", ""))
        if found and found[1] in self.sheets and element.get(f"{_TABLE}contains-header") != "false":
            columns = range(_column_number(found[2]) - 1, _column_number(found[4]))
            self.sheets[found[1]].tables.append(Area(range(int(found[3]) - 1, int(found[5])), columns))

    def _view(self, element: Any) -> None:
        items = {each.get(f"{_CONFIG}name"): each.text for each in element}
        if (sheet := self.sheets.get(element.get(f"{_CONFIG}name"))) and items.get("VerticalSplitMode") == "2":
            sheet.frozen_rows = int(items.get("VerticalSplitPosition") or 0)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
