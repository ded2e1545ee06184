import pytest

from engine.documents.formats import notes
from tests.engine.documents.document_writers import odt_file
from tests.engine.documents.files_read import read

STYLES = "".join(
    f'<style:style style:name="{name}"><style:text-properties {look}/></style:style>'
    for name, look in {
        "up": 'style:text-position="super 58%"',
        "old": 'style:text-line-through-style="solid"',
        "secret": 'text:display="none"',
        "white": 'style:color="#ffffff"',
        "badge": 'style:color="#ffffff" style:background-color="#000080"',
    }.items()
)


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


@pytest.mark.parametrize(
    ("content", "text", "note"),
    [
        (f"{span('old', '$9')} $6{span('up', '99')}", "~~$9~~ $6^99", None),
        ('<text:a xlink:href="https://shop.example/">Shop</text:a>', "[Shop](https://shop.example/)", None),
        (
            "Free<text:note><text:note-citation>1</text:note-citation>"
            "<text:note-body><text:p>Not on islands.</text:p></text:note-body></text:note>",
            "Free [Footnote: Not on islands.]",
            None,
        ),
        ("a &lt;b&gt; c", "a <b> c", None),
        (f"49{span('secret', ' cost 17')}", "49", notes.HIDDEN),
        (f"{span('badge', '49')}{span('white', ' cost 17')}", "49", notes.HIDDEN),
        ("49<office:annotation><text:p>Too cheap?</text:p></office:annotation>", "49", notes.COMMENTS),
    ],
)
def test_a_paragraph_says_what_the_editor_shows(content, text, note):
    found = read("a.odt", odt_file(f"<text:p>{content}</text:p>", STYLES))
    assert (found.texts, found.note) == ([text], note)


def test_headings_clause_numbers_and_footers_are_kept_and_a_hidden_section_is_not():
    clauses = """<text:list-style style:name="L">
        <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/></text:list-style>"""
    item = '<text:list text:style-name="L" text:continue-numbering="true"><text:list-item><text:p>{}</text:p>'
    item += "</text:list-item></text:list>"
    body = f"""<text:h text:outline-level="1">Terms</text:h>{item.format("Pay")}<text:p>Soon</text:p>
        <text:section text:display="none"><text:p>Cost 17</text:p></text:section>{item.format("Ship")}"""
    pages = """<style:master-page style:name="Standard"><style:footer><text:p>Hotline 0113</text:p>
        <text:p><text:page-number>4</text:page-number></text:p></style:footer></style:master-page>"""
    found = read("a.odt", odt_file(body, clauses, pages))
    assert [(each.heading, each.text) for each in found.passages] == [
        ("Terms", "1. Pay\n\nSoon\n\n2. Ship"),
        ("Header and footer", "Hotline 0113"),
    ]
    assert found.note == notes.HIDDEN


@pytest.mark.parametrize("filled", ["table", "table-row", "table-cell", None])
def test_white_text_in_a_table_is_kept_only_if_that_has_a_colour(filled):
    body = f"<text:p>{span('white', 'Price')}</text:p>"
    for part in ("table-cell", "table-row", "table"):
        body = f'<table:{part} table:style-name="{"navy" if part == filled else "bare"}">{body}</table:{part}>'
    navy = f'<style:style style:name="navy"><style:{filled}-properties style:background-color="#000080"/></style:style>'
    found = read("a.odt", odt_file(f"<text:p>Bell</text:p>{body}", STYLES + navy))
    assert ("Price" in "".join(found.texts), found.note) == (bool(filled), None if filled else notes.HIDDEN)


@pytest.mark.parametrize(
    "shape", ["<draw:frame {}><draw:text-box>{}</draw:text-box></draw:frame>", "<draw:rect {}>{}</draw:rect>"]
)
@pytest.mark.parametrize(
    ("fill", "note"),
    [
        ('draw:fill="solid" draw:fill-color="#ffffff"', notes.HIDDEN),
        ('style:background-color="#ffffff"', notes.HIDDEN),
        ('draw:fill="solid" draw:fill-color="#000080"', None),
        ('draw:fill="gradient" draw:fill-color="#ffffff"', None),
        ('draw:fill="solid" draw:fill-color="#ffffff" draw:opacity="20%"', notes.WHITE),
        ('draw:fill="none" draw:fill-color="#ffffff"', notes.WHITE),
    ],
)
def test_white_text_in_a_box_goes_by_its_fill(shape, fill, note):
    box = shape.format('draw:style-name="box"', f"<text:p>{span('white', 'Cost 17')}</text:p>")
    style = f'<style:style style:name="box"><style:graphic-properties {fill}/></style:style>'
    found = read("a.odt", odt_file(f"<text:p>Bell{box}</text:p>", STYLES + style))
    assert ("Cost 17" in found.texts[0], found.note) == (note != notes.HIDDEN, note)
