"""Word files, written as Word's own XML."""

import pytest

from engine.documents.formats import notes
from tests.engine.documents.document_writers import word_file
from tests.engine.documents.files_read import read


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style=""):
    return f"<w:p><w:pPr>{style}</w:pPr>{''.join(each if each[0] == '<' else run(each) for each in runs)}</w:p>"


def field(code, shown):
    begin, middle, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{middle}{run(shown)}{end}"


def formula(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


STYLES = """<w:style w:styleId="Internal" w:type="character"><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:styleId="Margin" w:type="character"><w:basedOn w:val="Internal"/></w:style>"""
OLD_BOX = """<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>
    </w:ffData></w:fldChar></w:r><w:r><w:instrText>FORMCHECKBOX</w:instrText></w:r>
    <w:r><w:fldChar w:fldCharType="end"/></w:r>"""
TEXT_BOX = f"<w:r><w:pict><v:textbox><w:txbxContent>{paragraph('Sale')}</w:txbxContent></v:textbox></w:pict></w:r>"
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'
WHITE = '<w:color w:val="FFFFFF"/>'
PICTURE = '<w:r><w:drawing><wp:inline><wp:docPr descr="Size chart"/><a:blip/></wp:inline></w:drawing></w:r>'
FRACTION = f"<m:oMath><m:f><m:num>{formula('L+W')}</m:num><m:den>{formula('2')}</m:den></m:f></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text", "note"),
    [
        (["$6", run("99", '<w:vertAlign w:val="superscript"/>')], "$6^99", None),
        ([run("5", "<w:strike/>"), run("9", "<w:dstrike/>"), " 49"], "~~59~~ 49", None),
        ([run("ü", '<w:rFonts w:ascii="Wingdings"/>'), " Pickup"], "✓ Pickup", None),
        ([OLD_BOX, " Pickup"], "☒ Pickup", None),
        (["Girth: ", FRACTION], "Girth: ((L+W)/2)", None),
        ([f'<w:hyperlink r:id="hyperlink">{run("Terms")}</w:hyperlink>'], "[Terms](https://shop.example/terms)", None),
        (["Free", '<w:r><w:footnoteReference w:id="1"/></w:r>'], "Free [Footnote: Not on islands.]", None),
        (["Bell", TEXT_BOX], "Bell\n\nSale", None),
        (["See", PICTURE], "See [Picture: Size chart]", notes.PICTURES),
        (["Price 49", run(" cost 17", "<w:vanish/>")], "Price 49", notes.HIDDEN),
        (["Price 49", run(" cost 17", '<w:rStyle w:val="Margin"/>')], "Price 49", notes.HIDDEN),
        (["Price 49", run(" cost 17", WHITE)], "Price 49", notes.HIDDEN),
        (["Price", run(" 49", f'{WHITE}<w:shd w:val="clear" w:fill="000080"/>')], "Price 49", None),
        (
            ["Price", run(" 49", WHITE), '<w:r><w:pict><v:rect style="z-index:-1"/></w:pict></w:r>'],
            "Price 49",
            notes.WHITE,
        ),
        (["Price", run(" 49", '<w:rStyle w:val="Margin"/><w:vanish w:val="0"/>')], "Price 49", None),
        (["<w:del><w:r><w:delText>59</w:delText></w:r></w:del>", f"<w:ins>{run('49')}</w:ins>"], "49", notes.DELETED),
    ],
    ids=lambda value: "" if isinstance(value, list) else None,
)
def test_a_paragraph_says_what_word_shows(runs, text, note):
    footnotes = f'<w:footnote w:id="1">{paragraph("Not on islands.")}</w:footnote>'
    found = read("a.docx", word_file(paragraph(*runs), styles=STYLES, footnotes=footnotes))
    assert (found.texts, found.note) == ([text], note)


def test_clauses_are_counted_across_the_text_between_them():
    def clause(text, depth=0):
        return paragraph(text, style=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>')

    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (kind, text) in enumerate([("decimal", "§ %1"), ("lowerLetter", "%1(%2)")])
    )
    numbering = f"""<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"""
    body = clause("Pay") + clause("Card", 1) + paragraph("Note") + clause("Cash", 1) + clause("Ship") + clause("Air", 1)
    [text] = read("a.docx", word_file(body, numbering=numbering)).texts
    assert text.split("\n\n") == ["§ 1 Pay", "1(a) Card", "Note", "1(b) Cash", "§ 2 Ship", "2(a) Air"]


def test_the_headers_and_footers_that_are_shown_come_once_and_without_page_numbers():
    section = """<w:sectPr><w:headerReference w:type="default" r:id="header1"/>
        <w:headerReference w:type="first" r:id="header2"/>
        <w:footerReference w:type="default" r:id="footer"/></w:sectPr>"""
    parts = {
        "header1": paragraph("Valid until May"),
        "header2": paragraph("A draft that is switched off"),
        "footer": paragraph("Hotline 0113") + paragraph("Page ", field("PAGE", "7")),
        "comments": f"<w:comment>{paragraph('Too cheap?')}</w:comment>",
    }
    found = read("a.docx", word_file(paragraph("Returns", style=section) + section, **parts))
    assert (found.texts, found.note) == (["Returns", "Valid until May\n\nHotline 0113"], notes.COMMENTS)


@pytest.mark.parametrize(
    ("table", "cell", "is_seen"),
    [("", NAVY, True), ('<w:tblStyle w:val="Darker"/>', "", True), ('<w:tblStyle w:val="Lines"/>', "", False)],
)
def test_white_text_in_a_table_is_kept_only_if_that_has_a_colour(table, cell, is_seen):
    row = f"<w:tr><w:tc><w:tcPr>{cell}</w:tcPr>{paragraph(run('Price', WHITE))}</w:tc></w:tr>"
    styles = f"""<w:style w:styleId="Lines" w:type="table"><w:name w:val="Lines"/></w:style>
        <w:style w:styleId="Darker" w:type="table"><w:basedOn w:val="Dark"/></w:style>
        <w:style w:styleId="Dark" w:type="table">
        <w:tblStylePr w:type="firstRow"><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>"""
    found = read(
        "a.docx", word_file(f"{paragraph('Bell')}<w:tbl><w:tblPr>{table}</w:tblPr>{row}</w:tbl>", styles=styles)
    )
    assert ("Price" in "".join(found.texts), found.note) == (is_seen, None if is_seen else notes.HIDDEN)


def shape(fill, style=""):
    text = f"<s:txbx><w:txbxContent>{paragraph(run('Cost 17', WHITE))}</w:txbxContent></s:txbx>"
    space = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    inside = f'<s:wsp xmlns:s="{space}"><s:spPr>{fill}</s:spPr><s:style>{style}</s:style>{text}</s:wsp>'
    return f"<w:r><w:drawing><wp:anchor>{inside}</wp:anchor></w:drawing></w:r>"


def older_shape(attributes, fill=""):
    text = f"<v:textbox><w:txbxContent>{paragraph(run('Cost 17', WHITE))}</w:txbxContent></v:textbox>"
    return f'<w:r><w:pict><v:shape type="#_x0000_t202" {attributes}>{fill}{text}</v:shape></w:pict></w:r>'


def solid(kind, value, change=""):
    return f'<a:solidFill><a:{kind} val="{value}">{change}</a:{kind}></a:solidFill>'


BOXES = {
    "white": (shape(solid("srgbClr", "FFFFFF")), notes.HIDDEN),
    "the theme's white": (shape(solid("schemeClr", "lt1")), notes.HIDDEN),
    "white by its style": (shape("", '<a:fillRef idx="1"><a:schemeClr val="lt1"/></a:fillRef>'), notes.HIDDEN),
    "navy": (shape(solid("srgbClr", "000080")), None),
    "darkened": (shape(solid("schemeClr", "bg1", '<a:lumMod val="50000"/>')), None),
    "coloured by its style": (shape("", '<a:fillRef idx="1"><a:schemeClr val="accent1"/></a:fillRef>'), None),
    "translucent": (shape(solid("srgbClr", "FFFFFF", '<a:alpha val="20000"/>')), notes.WHITE),
    "unfilled": (shape("<a:noFill/>"), notes.WHITE),
    "older, as it comes": (older_shape(""), notes.HIDDEN),
    "older, white": (older_shape('fillcolor="white [3201]"'), notes.HIDDEN),
    "older, navy": (older_shape('fillcolor="#000080"'), None),
    "older, with a gradient": (older_shape("", '<v:fill type="gradient" color2="navy"/>'), None),
    "older, unfilled": (older_shape('filled="f"'), notes.WHITE),
}


@pytest.mark.parametrize("fill", BOXES)
def test_white_text_in_a_box_goes_by_its_fill(fill):
    box, note = BOXES[fill]
    found = read("a.docx", word_file(paragraph("Bell", box)))
    assert ("Cost 17" in found.texts[0], found.note) == (note != notes.HIDDEN, note)


def test_a_box_in_a_dark_theme_shows_white_text():
    theme = '<a:clrScheme><a:lt1><a:srgbClr val="202020"/></a:lt1></a:clrScheme>'
    found = read("a.docx", word_file(paragraph(shape(solid("schemeClr", "lt1"))), theme=theme))
    assert (found.texts, found.note) == (["Cost 17"], None)
