"""Writers of drawn tables. Each takes a list of `Drawn`, and gives a file with one below the other."""

import csv
import io
from xml.sax.saxutils import escape

import openpyxl
import xlwt
from openpyxl.styles import Font

from tests.knowledge import archive, saved

_ODS_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text", "style")
)


def csv_file(tables):
    writer = csv.writer(file := io.StringIO(), delimiter=";")
    for table in tables:
        writer.writerows([*([[table.title]] if table.title else []), *table.without_spans(), []])
    return file.getvalue().encode()


def markdown(tables):
    text = ""
    for table in tables:
        first, *rest = (f"| {' | '.join(row)} |" for row in table.without_spans())
        text += "\n".join([f"## {table.title or 'Rates'}", "", first, "|" + "---|" * table.width, *rest, "", ""])
    return text.encode()


def _on_a_sheet(tables):
    """Each box once, as its row and column from 0, the box's value, its spans, and whether it is bold."""
    top = 0
    for table in tables:
        if table.title:
            yield top, 0, table.title, 1, table.width if table.is_marked else 1, table.is_marked
            top += 1
        for row, column, box, begins in table.places():
            if begins:
                yield top + row, column, box.value, box.rows, box.columns, table.is_marked and row < table.header_rows
        top += len(table.rows) + 1


def xlsx(tables):
    book = openpyxl.Workbook()
    sheet = book.active
    for row, column, value, rows, columns, bold in _on_a_sheet(tables):
        sheet.cell(row + 1, column + 1, value or None).font = Font(bold=bold)
        if rows * columns > 1:
            sheet.merge_cells(None, row + 1, column + 1, row + rows, column + columns)
    if tables[0].is_marked:
        sheet.freeze_panes = f"A{bool(tables[0].title) + tables[0].header_rows + 1}"
    return saved(book)


def xls(tables):
    book = xlwt.Workbook()
    sheet, styles = book.add_sheet("Rates"), [xlwt.easyxf(), xlwt.easyxf("font: bold on")]
    for row, column, value, rows, columns, bold in _on_a_sheet(tables):
        if rows * columns > 1:
            sheet.write_merge(row, row + rows - 1, column, column + columns - 1, value, styles[bold])
        else:
            sheet.write(row, column, value, styles[bold])
    return saved(book)


def ods(tables):
    cells = {}
    for row, column, value, rows, columns, bold in _on_a_sheet(tables):
        typed = f'office:value-type="float" office:value="{value}"' if isinstance(value, int) else ""
        cells[row, column] = (
            f'<table:table-cell table:style-name="{"bold" if bold else "plain"}" table:number-rows-spanned="{rows}" '
            f'table:number-columns-spanned="{columns}" {typed}><text:p>{escape(str(value))}</text:p></table:table-cell>'
        )
    columns = range(max(table.width for table in tables))
    rows = (
        "".join(cells.get((row, column), "<table:covered-table-cell/>") for column in columns)
        for row in range(max(cells)[0] + 1)
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return ods_file(f'<table:table table:name="Rates">{body}</table:table>')


def ods_file(sheets):
    content = f"""<office:document-content {_ODS_SPACES} xmlns:xlink="http://www.w3.org/1999/xlink"
        xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"><office:automatic-styles>
        <style:style style:name="bold"><style:text-properties fo:font-weight="bold"/></style:style>
        <style:style style:name="white"><style:text-properties fo:color="#ffffff"/></style:style>
        <style:style style:name="on blue" style:parent-style-name="white">
        <style:table-cell-properties fo:background-color="#000080"/></style:style>
        <style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>
        </office:automatic-styles><office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>
        </office:document-content>"""
    kind = b"application/vnd.oasis.opendocument.spreadsheet"
    return archive({"mimetype": (kind, 1), "content.xml": (content.encode(), 1)})
