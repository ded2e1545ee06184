"""Writers of Word, ODT, HTML, PDF and slides: of drawn tables, as in `sheet_writers`, and of a format's own markup."""

import io

import pptx
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas

from tests.knowledge import archive, saved

_OFFICE = "http://schemas.openxmlformats.org"
WORD_SPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_OFFICE}/officeDocument/2006/relationships" '
    f'xmlns:m="{_OFFICE}/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml" '
    f'xmlns:wp="{_OFFICE}/drawingml/2006/wordprocessingDrawing" xmlns:a="{_OFFICE}/drawingml/2006/main" '
    f'xmlns:mc="{_OFFICE}/markup-compatibility/2006" xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
)
_ODT_SPACES = 'xmlns:xlink="http://www.w3.org/1999/xlink" ' + " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{"drawing" if name == "draw" else name}:1.0"'
    for name in ("office", "table", "text", "style", "draw", "form", "svg")
)


def word_file(body, **parts):
    """A part's name is its kind, with a number after it if need be, and is also its id in the body."""

    def relations(targets):
        kinds = f"{_OFFICE}/officeDocument/2006/relationships"
        each = (f'<Relationship Id="{n}" Type="{kinds}/{n.rstrip("123")}" {target}/>' for n, target in targets.items())
        return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(each)}</Relationships>'

    link = {"hyperlink": 'Target="https://shop.example/terms" TargetMode="External"'}
    files = {
        "_rels/.rels": relations({"officeDocument": 'Target="word/document.xml"'}),
        "word/_rels/document.xml.rels": relations({name: f'Target="{name}.xml"' for name in parts} | link),
        "word/document.xml": f"<w:document {WORD_SPACES}><w:body>{body}</w:body></w:document>",
    }
    for name, content in parts.items():
        files[f"word/{name}.xml"] = f"<w:{name} {WORD_SPACES}>{content}</w:{name}>"
        files[f"word/_rels/{name}.xml.rels"] = relations(link)
    return _packed(files)


def odt_file(body, styles="", pages="", **objects):
    own = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    text = f"<office:body><office:text>{body}</office:text></office:body>"
    return _packed(
        {
            "content.xml": f"<office:document-content {_ODT_SPACES}>{own}{text}</office:document-content>",
            "styles.xml": f"<office:document-styles {_ODT_SPACES}>{pages}</office:document-styles>",
            **{f"{name}/content.xml": content for name, content in objects.items()},
        }
    )


def drawn_pdf(*pages):
    """Each page is a function that draws on a canvas."""
    canvas = Canvas(file := io.BytesIO())
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def html(tables):
    page = ""
    for table in tables:
        page += f"<table><caption>{table.title}</caption>"
        for is_header, places in _rows(table):
            tag = "th" if is_header else "td"
            cells = (f"<{tag} rowspan={b.rows} colspan={b.columns}>{b.text}" for b, begins, _ in places if begins)
            page += "<tr>" + "".join(cells)
        page += "</table>"
    return page


def word(tables):
    body = ""
    for table in tables:
        body += f"<w:p><w:r><w:t>{table.title}</w:t></w:r></w:p><w:tbl>"
        for is_header, places in _rows(table):
            body += f'<w:bookmarkStart w:name="row"/><w:tr><w:trPr>{"<w:tblHeader/>" * is_header}</w:trPr>'
            for box, begins, is_leftmost in places:
                merge = f'<w:vMerge w:val="{"restart" if begins else "continue"}"/>' * (box.rows > 1)
                text = f"<w:p><w:r><w:t>{box.text * begins}</w:t></w:r></w:p>"
                body += f'<w:tc><w:tcPr><w:gridSpan w:val="{box.columns}"/>{merge}</w:tcPr>{text}</w:tc>' * is_leftmost
            body += "</w:tr>"
        body += "</w:tbl>"
    return word_file(body)


def odt(tables):
    body = ""
    for table in tables:
        body += f"<text:p>{table.title}</text:p><table:table>"
        for is_header, places in _rows(table):
            row = ""
            for box, begins, _ in places:
                spans = f'table:number-rows-spanned="{box.rows}" table:number-columns-spanned="{box.columns}"'
                cell = f"<table:table-cell {spans}><text:p>{box.text}</text:p></table:table-cell>"
                row += cell if begins else "<table:covered-table-cell/>"
            row = f"<table:table-row>{row}</table:table-row>"
            body += f"<table:table-header-rows>{row}</table:table-header-rows>" if is_header else row
        body += "</table:table>"
    return odt_file(body)


def slides(tables):
    deck = pptx.Presentation()
    for table in tables:
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        shapes.title.text = table.title
        grid = shapes.add_table(len(table.rows), table.width, 0, 2_000_000, 9_000_000, 4_000_000).table
        grid.first_row = table.is_marked
        for row, column, box, begins in table.places():
            if begins:
                grid.cell(row, column).text = box.text
                if box.rows * box.columns > 1:
                    grid.cell(row, column).merge(grid.cell(row + box.rows - 1, column + box.columns - 1))
    return saved(deck)


def ruled_pdf(tables, *, ruled=True):
    """A long table goes on over the next page, where only a marked one repeats its header."""
    story = []
    for table in tables:
        style = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else []
        style += [("FONT", (0, 0), (-1, table.header_rows - 1), "Helvetica-Bold")] * table.is_marked
        texts = [[""] * table.width for _ in table.rows] if ruled else table.without_spans()
        for row, column, box, begins in table.places() if ruled else ():
            if begins:
                texts[row][column] = box.text
                style.append(("SPAN", (column, row), (column + box.columns - 1, row + box.rows - 1)))
        grid = platypus.Table(texts, style=style, repeatRows=table.header_rows * table.is_marked)
        story += [platypus.Paragraph(table.title or "Rates", getSampleStyleSheet()["Heading1"]), grid]
    platypus.SimpleDocTemplate(file := io.BytesIO(), pagesize=(1100, 842)).build(story)
    return file.getvalue()


def unruled_pdf(tables):
    return ruled_pdf(tables, ruled=False)


def _rows(table):
    """Whether a row is marked as a header, and its boxes, each with whether it begins there and is new in the row."""
    rows = [[] for _ in table.rows]
    for row, column, box, begins in table.places():
        rows[row].append((box, begins, not column or table.rows[row][column - 1] is not box))
    return [(table.is_marked and number < table.header_rows, row) for number, row in enumerate(rows)]


def _packed(files):
    return archive({name: (text.encode(), 1) for name, text in files.items()})
