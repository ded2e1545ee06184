"""Excel's and LibreOffice's files: what is hidden, what is folded away, and what a cell shows."""

import datetime

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from engine.documents.formats import workbook
from tests.engine.documents.files_read import read
from tests.engine.documents.sheet_writers import ods_file
from tests.knowledge import saved

ROWS = [["Item", "Cost", "Price"], ["Bell", 1, 5], ["Withdrawn", 2, 6], ["Lock", 3, 7], ["Folded", 4, 8]]
SEEN = ["Item: Bell\nPrice: 5", "Item: Lock\nPrice: 7", "Item: Folded\nPrice: 8"]
NOTE = (
    "Hidden sheets were left out: Margins. Hidden columns were left out: Sheet!B. Hidden rows were left out: Sheet!3."
)


def sheet_of(rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def texts_of(sheet):
    return read("a.xlsx", saved(sheet.parent)).texts


def hiding_xlsx():
    sheet = sheet_of(ROWS)
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    sheet.row_dimensions.group(5, 5, hidden=True)
    sheet.auto_filter.ref = "A1:C5"
    margins = sheet.parent.create_sheet("Margins")
    margins["A1"], margins.sheet_state = "secret", "veryHidden"
    return saved(sheet.parent)


def hiding_xls():
    book = xlwt.Workbook()
    sheet, margins = book.add_sheet("Sheet"), book.add_sheet("Margins")
    for number, row in enumerate(ROWS):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    sheet.col(1).hidden = sheet.row(2).hidden = sheet.row(4).hidden = sheet.row(4).level = margins.visibility = 1
    margins.write(0, 0, "secret")
    return saved(book)


def hiding_ods():
    def row(values, visibility="visible"):
        cells = "".join(f"<table:table-cell><text:p>{value}</text:p></table:table-cell>" for value in values)
        rest = '<table:table-cell table:number-columns-repeated="16000"/>'
        return f'<table:table-row table:visibility="{visibility}">{cells}{rest}</table:table-row>'

    return ods_file(
        f"""<table:table table:name="Sheet"><table:table-column/><table:table-column table:visibility="collapse"/>
        {row(ROWS[0])}{row(ROWS[1])}{row(ROWS[2], "collapse")}{row(ROWS[3], "filter")}
        <table:table-row-group table:display="false">{row(ROWS[4], "collapse")}</table:table-row-group>
        <table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row></table:table>
        <table:table table:name="Margins" table:style-name="hidden">{row(["secret"])}</table:table>"""
    )


@pytest.mark.parametrize(("ending", "write"), [("xlsx", hiding_xlsx), ("xls", hiding_xls), ("ods", hiding_ods)])
def test_what_is_hidden_is_left_out_and_named_but_what_is_folded_is_kept(ending, write):
    found = read(f"a.{ending}", write())
    assert (found.texts, found.note) == (SEEN, NOTE)
    assert [column.name for column in found.tables[0].columns] == ["Item", "Price"]


def test_a_filter_folds_rows_away_but_an_open_group_does_not():
    sheet = sheet_of(ROWS)
    sheet.row_dimensions.group(2, 4)
    sheet.row_dimensions[3].hidden = True
    assert len(texts_of(sheet)) == 3
    sheet.auto_filter.ref = "A1:C5"
    sheet.auto_filter.add_filter_column(0, ["Bell", "Lock", "Folded"])
    assert len(texts_of(sheet)) == 4


def test_hidden_columns_may_be_a_range_and_may_lie_under_a_merged_label():
    sheet = sheet_of([["Item", "Price", None, None], ["Bell", 1, 2, 5]])
    sheet.merge_cells("B1:D1")
    sheet.column_dimensions.group("B", "C", hidden=True)
    assert texts_of(sheet) == ["Item: Bell\nPrice: 5"]


def test_frozen_rows_and_excels_tables_say_where_a_header_is():
    sheet = sheet_of([["Size", 26, 28], ["Day", 5, 6]])
    assert texts_of(sheet) == ["| Size | 26 | 28 |\n| --- | --- | --- |\n| Day | 5 | 6 |"]
    sheet.freeze_panes = "A2"
    assert texts_of(sheet) == ["Size: Day\n26: 5\n28: 6"]
    sheet = sheet_of([["Who", "Where", "What", "When"], ["Ann", "Leeds", "Fitting", "Monday"]])
    sheet.add_table(Table(displayName="People", ref="A1:B2"))
    sheet.add_table(Table(displayName="Courses", ref="C1:D2"))
    assert texts_of(sheet) == ["Who: Ann\nWhere: Leeds", "What: Fitting\nWhen: Monday"]


def test_links_strokes_and_raised_digits_survive():
    was = CellRichText(
        TextBlock(InlineFont(strike=True), "12"), " 6", TextBlock(InlineFont(vertAlign="superscript"), "99")
    )
    sheet = sheet_of(
        [
            ["Item", "Price", "Manual"],
            ["Bell", 5, "Download"],
            ["Lock", was, '=HYPERLINK("https://a.example/"&A3,"PDF")'],
        ]
    )
    sheet["C2"].hyperlink, sheet["A2"].hyperlink = "https://a.example/bell (1)", "file:///C:/private.doc"
    sheet["B2"].font, sheet["A2"].comment = Font(strike=True), Comment("We pay 2", "Ann")
    found = read("a.xlsx", saved(sheet.parent))
    assert found.texts == [
        "Item: Bell\nPrice: ~~5~~\nManual: [Download](https://a.example/bell%20%281%29)",
        "Item: Lock\nPrice: ~~12~~ 6^99\nManual: [PDF](https://a.example/Lock)",
    ]
    assert "Comments were left out." in found.note


@pytest.mark.filterwarnings("ignore:SOCKS")  # Importing the reader of pages gives it.
def test_what_an_export_saves_as_xls_is_read_as_what_it_is():
    for content in (saved(sheet_of([["Item", "Price"], ["Bell", 5]]).parent), "Item\tPrice\nBell\t5\n"):
        assert read("a.xls", content).texts == ["Item: Bell\nPrice: 5"]
    page = "<table><tr><th>Item</th><th>Price</th></tr><tr><td>Bell</td><td>5</td></tr></table>"
    assert read("a.xls", page).texts == ["| Item | Price |\n| --- | --- |\n| Bell | 5 |"]


def test_a_value_is_shown_as_excel_shows_it():
    day = datetime.datetime(2027, 3, 4, 9, 30)
    for value, style, shown in [
        (1 / 3, "0%", "33%"),
        (19, '0"%"', "19%"),
        (2.5, "0", "3"),
        (1.005, "0.00", "1.01"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (1299, '"$"#,##0', "$1299"),
        (12, "[$€-407]\\ #,##0.00", "€ 12.00"),
        (12, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$12.00"),
        (-5, "0.00_);\\(0.00\\)", "(5.00)"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (0, '"yes";;"no"', "no"),
        (1134960000, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(113) 496-0000"),
        (12345, '0.0,"k"', "12.3k"),
        (1.5, "# ?/?", "1 1/2"),
        (12345.678, "0.00E+00", "1.23E+04"),
        (2.5, 'General" kg"', "2.5 kg"),
        ("M", '"Size "@', "Size M"),
        (17, ";;;", ""),
        ("secret", ";;;", ""),
        (day, "mm/dd/yy", "2027-03-04"),
        (day, "d.m.yyyy h:mm", "2027-03-04 09:30"),
        (day, "mmm-yy", "March 2027"),
        (day.time(), "h:mm AM/PM", "09:30"),
        (datetime.timedelta(hours=36), "[h]:mm", "36:00"),
    ]:
        assert workbook.cell(value, style, bold=False, struck=False).text == shown, style


def white_xlsx():
    sheet = sheet_of([["Item", "Price", "Cost"], ["Bell", 5, 1]])
    for place in ("A1", "B1", "C1", "C2"):
        sheet[place].font = Font(color="FFFFFF")
    sheet["A1"].fill = sheet["B1"].fill = PatternFill("solid", "000080")
    return saved(sheet.parent)


def white_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet")
    white, on_blue = (
        xlwt.easyxf(f"font: colour white;{fill}") for fill in ("", "pattern: pattern 1, fore_colour blue")
    )
    for column, (label, value) in enumerate([("Item", "Bell"), ("Price", 5), ("Cost", 1)]):
        sheet.write(0, column, label, white if column == 2 else on_blue)
        sheet.write(1, column, value, white if column == 2 else xlwt.Style.default_style)
    return saved(book)


def white_ods():
    cell = '<table:table-cell table:style-name="{}"><text:p>{}</text:p></table:table-cell>'.format
    rows = cell("on blue", "Item") + cell("on blue", "Price"), cell("", "Bell") + cell("", 5) + cell("white", 1)
    return ods_file(
        f"<table:table>{''.join(f'<table:table-row>{row}</table:table-row>' for row in rows)}</table:table>"
    )


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", white_xlsx), ("a.xls", white_xls), ("a.ods", white_ods)])
def test_white_cells_are_left_out_unless_they_are_filled(name, write):
    found = read(name, write())
    assert (found.texts, found.note) == (["Item: Bell\nPrice: 5"], workbook.WHITE)


def test_a_sheet_has_the_header_and_footer_of_its_printed_pages():
    sheet = sheet_of([["Item", "Price"], ["Bell", 5]])
    sheet.oddHeader.center.text, sheet.oddFooter.right.text = "&BTrade && retail, until May", "Page &P of &N"
    assert texts_of(sheet) == ["Trade & retail, until May", "Item: Bell\nPrice: 5"]
