import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Cm

from engine.documents.formats import notes
from tests.engine.documents.files_read import read
from tests.knowledge import saved

WHITE, NAVY = RGBColor(255, 255, 255), RGBColor(0, 0, 128)


def slide(deck, title):
    added = deck.slides.add_slide(deck.slide_layouts[5])
    added.shapes.title.text = title
    return added


def box(on, text, left, top, height=1):
    shape = on.shapes.add_textbox(Cm(left), Cm(top), Cm(6), Cm(height))
    shape.text = text
    return shape


def test_cards_are_read_as_they_stand_and_not_in_the_order_of_their_making():
    plans = slide(deck := pptx.Presentation(), "Plans")
    box(plans, "19 a month", 10, 7, height=4)
    box(plans, "Plus", 10, 6)
    box(plans, "Basic", 2, 6)
    cents = box(plans, "9", 2, 7, height=4).text_frame.paragraphs[0].add_run()
    cents.text = "99"
    plans.element.xpath(".//a:r")[-1].get_or_add_rPr().set("baseline", "30000")
    [passage] = read("a.pptx", saved(deck)).passages
    assert (passage.heading, passage.text) == ("Slide 1: Plans", "Basic\n\n9^99\n\nPlus\n\n19 a month")


def test_what_an_audience_does_not_see_is_left_out_and_named():
    shown = slide(deck := pptx.Presentation(), "Prices")
    box(shown, "Bell 9", 2, 6)
    box(shown, "Parked beside the slide", 40, 6)
    box(shown, "Switched off", 2, 9).element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    shown.notes_slide.notes_text_frame.text = "We can go down to 7"
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Sold", [3])
    shown.shapes.add_chart(XL_CHART_TYPE.PIE, 0, Cm(12), Cm(4), Cm(4), data)
    slide(deck, "Margins").element.set("show", "0")
    found = read("a.pptx", saved(deck))
    assert found.texts == ["Bell 9"]
    assert found.note == f"Hidden slides were left out: 2. {notes.HIDDEN} {notes.CHARTS} Speaker notes were left out."


def test_a_formula_is_read():
    shape = box(slide(deck := pptx.Presentation(), "Parcels"), "Girth: ", 2, 6)
    shape.element.xpath(".//a:p")[0].append(
        etree.fromstring(
            '<m xmlns="http://schemas.microsoft.com/office/drawing/2010/main">'
            '<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math"><r><t>L+W</t></r></oMath></m>'
        )
    )
    assert read("a.pptx", saved(deck)).texts == ["Girth: L+W"]


def font(shape):
    return shape.text_frame.paragraphs[0].runs[0].font


def fill(thing, colour=NAVY):
    thing.fill.solid()
    thing.fill.fore_color.rgb = colour


def bar(on, top):
    return on.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, Cm(top), Cm(20), Cm(2))


BEHIND = {
    "nothing": (False, lambda on, text: None),
    "a white fill": (False, lambda on, text: fill(text, WHITE)),
    "a bar elsewhere": (False, lambda on, text: bar(on, 14)),
    "its own fill": (True, lambda on, text: fill(text)),
    "a bar": (True, lambda on, text: bar(on, 6)),
    "a bar in a group": (True, lambda on, text: on.shapes.add_group_shape([bar(on, 6)])),
    "a bar on the layout": (True, lambda on, text: on.slide_layout.element.cSld.spTree.append(bar(on, 6).element)),
    "a background": (True, lambda on, text: fill(on.background)),
    "the master's background": (True, lambda on, text: fill(on.slide_layout.slide_master.background)),
    "a dark theme": (True, lambda on, text: on.slide_layout.slide_master.element.find("{*}clrMap").set("bg1", "dk1")),
}


@pytest.mark.parametrize("behind", BEHIND)
def test_white_text_is_left_out_only_if_all_behind_it_is_white(behind):
    is_seen, change = BEHIND[behind]
    text = box(prices := slide(deck := pptx.Presentation(), "Prices"), "Cost 17", 2, 6)
    font(text).color.rgb = WHITE
    change(prices, text)
    found = read("a.pptx", saved(deck))
    assert (found.texts, found.note) == ((["Cost 17"], None) if is_seen else (["Prices"], notes.HIDDEN))


@pytest.mark.parametrize("has_style", [True, False])
def test_white_text_in_a_table_is_left_out_only_in_a_white_cell(has_style):
    frame = slide(deck := pptx.Presentation(), "Prices").shapes.add_table(1, 3, 0, Cm(6), Cm(20), Cm(2))
    if not has_style:
        etree.strip_elements(frame.element, "{*}tableStyleId")
    cells = dict(zip(("Navy", "White", "Unfilled"), frame.table.rows[0].cells, strict=True))
    for text, cell in cells.items():
        cell.text = text
        font(cell).color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    fill(cells["Navy"])
    fill(cells["White"], WHITE)
    found = read("a.pptx", saved(deck))
    assert ([text in found.texts[0] for text in cells], found.note) == ([True, False, has_style], notes.HIDDEN)


@pytest.mark.parametrize("doubt", ["an animation", "a bar close by"])
def test_white_text_that_may_have_a_colour_behind_it_is_read_and_named(doubt):
    text = box(prices := slide(deck := pptx.Presentation(), "Prices"), "Cost 17", 2, 6)
    font(text).color.rgb = WHITE
    if doubt == "an animation":
        space = etree.QName(prices.element).namespace
        prices.element.append(etree.fromstring(f'<timing xmlns="{space}"><spTgt spid="2"/></timing>'))
    else:
        bar(prices, 7.5)
    found = read("a.pptx", saved(deck))
    assert (found.texts, found.note) == (["Cost 17"], notes.WHITE)
