import pytest

from engine.documents.formats import notes
from tests.engine.documents.files_read import read


def page(body, css=""):
    return read("a.html", f"<html><head><style>{css}</style></head><body><main>{body}</main></body></html>")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("$6<sup>99</sup>, 10<sup>3</sup> km, 4 m<sup>2</sup>, CO<sub>2</sub>", "$6^99, 10^3 km, 4 m², CO₂"),
        ('6<span class="cents">99</span>', "6 99"),
        ('<s>59</s> <span class="was">55</span> <span class="price--old">52</span> 49', "~~59~~ ~~55~~ ~~52~~ 49"),
        ('<span class="gold-price">59</span> <span class="striker hover:line-through">49</span>', "59 49"),
        ('<ul><li><i class="fa fa-check"></i>Pickup<li><img src="/cross.svg">Loan</ul>', "- ✓ Pickup\n- ✗ Loan"),
        ('<input type="checkbox" checked>Pickup <input type="checkbox">Loan', "☒ Pickup ☐ Loan"),
        (
            '<form>Size<select><option value="">Choose<option>S<option disabled>M</select></form>',
            "Size (options: S; M (not available))",
        ),
        ('<ol start="3" type="a"><li>Pay<li value="7">Ship</ol>', "c. Pay\ng. Ship"),
        ("<math><msup><mi>r</mi><mn>2</mn></msup></math>", "r^2"),
        ('<a href="https://shop.example/a.pdf">Manual</a>', "[Manual](https://shop.example/a.pdf)"),
        ('<p style="background: navy"><span style="color: white">Sale</span></p>', "Sale"),
        ("<table><tr><td>Only a frame</td></tr></table>", "Only a frame"),
    ],
)
def test_meaning_survives(body, text):
    found = page(body, ".was { text-decoration: line-through }")
    assert (found.texts, found.note) == ([text], None)


@pytest.mark.parametrize(
    "hidden",
    [
        "<p hidden>Cost 17</p>",
        '<span style="DISPLAY: none !important">Cost 17</span>',
        '<div class="internal">Cost 17</div>',
        '<div class="d-none">Cost 17</div>',
        '<span style="font-size: 0">Cost 17</span>',
        '<span style="color: #FFF">Cost 17</span>',
        '<p style="color: white">Cost <b>17</b></p>',
        '<p class="pale">Cost 17</p>',
        '<button>Add to cart</button><div style="visibility: hidden">Cost 17</div>',
    ],
)
def test_what_the_author_hid_is_left_out_and_named(hidden):
    found = page(f"<p>Price 49</p>{hidden}", "main .internal { display: none } .pale { color: white }")
    assert (found.texts, found.note) == (["Price 49"], notes.HIDDEN)


def test_a_menu_is_left_out_and_named_but_a_list_of_links_with_prices_is_kept():
    item = '<li><a href="/a">The trail helmet with a peak</a>{}'
    found = read("a.html", f"<h2>In &lt;M&gt;</h2><ul>{item.format('') * 3}</ul><ul>{item.format(' 49') * 3}</ul>")
    [passage] = found.passages
    assert (passage.heading, passage.text.count("helmet"), passage.text.count("49")) == ("In <M>", 3, 3)
    assert "menus" in found.note


def test_a_hidden_column_goes_with_its_header():
    rows = "<tr><th>Item<th>Cost<th>Price<tr><td>Bell<td>3<td>9<tr><td>Lock<td>7<td>20"
    found = page(f"<table>{rows}</table>", "tr > :nth-child(2) { display: none }")
    assert found.texts == ["| Item | Price |\n| --- | --- |\n| Bell | 9 |\n| Lock | 20 |"]


@pytest.mark.parametrize(
    "folded",
    [
        "<details><summary>Returns</summary>Within 30 days</details>",
        '<button aria-controls="a">Returns</button><div id="a" hidden>Within 30 days</div>',
        '<a href="#a">Returns</a><div class="tab-pane" id="a" style="display:none">Within 30 days</div>',
        '<p>Can I return it?</p><div style="display:none">Within 30 days</div>',
        '<div class="body">Within 30 days</div>',
        '<div class="hidden md:block">Within 30 days</div>',
    ],
)
def test_what_a_reader_can_open_is_kept(folded):
    found = page(folded, ".body { display: none } .open .body { display: block }")
    assert "Within 30 days" in found.texts[-1] and found.note is None


@pytest.mark.parametrize(
    ("body", "css", "note"),
    [
        ('<p style="color: white">Sale</p>', "", notes.WHITE),
        ('<p class="w"><span>Sale</span></p>', "body { background: #fff }", notes.WHITE),
        ('<p class="w">Sale</p>', "body { background-color: var(--paper) }", notes.WHITE),
        ('<div class="bar"><p class="w">Sale</p></div>', ".bar { background: navy }", None),
        ('<div class="bar"><p class="w">Sale</p></div>', ".bar::before { background: navy }", None),
        ('<div><svg></svg><p class="w" style="position: absolute">Sale</p></div>', "", None),
        ("<p>Sale</p>", "body { color: #fff; background: #111 }", None),
        ('<p class="w"><span style="color: red">Sale</span></p>', "", None),
        ('<p>Sale</p><nav class="w">Menu</nav>', "", None),
    ],
)
def test_white_text_is_named_where_only_a_script_or_picture_could_show_it(body, css, note):
    found = page(f"<script></script>{body}", f".w {{ color: #fff }} {css}")
    assert (found.texts, found.note) == (["Sale"], note)


@pytest.mark.parametrize(
    ("head", "body", "note"),
    [
        ('<link rel="stylesheet" href="site.css">', '<p class="own">Sale</p>', notes.STYLE_SHEET),
        ('<style>@import url("site.css");</style>', '<p class="own">Sale</p>', notes.STYLE_SHEET),
        ('<link rel="stylesheet" href="site.css">', "<p>Sale</p>", None),
        ('<link rel="stylesheet" href="site.css" media="print">', '<p class="own">Sale</p>', None),
        ('<link rel="stylesheet" href="https://fonts.example/css">', '<p class="own">Sale</p>', None),
    ],
)
def test_an_upload_says_that_it_lacks_a_style_sheet_which_could_hide_text(head, body, note):
    found = read("a.html", f"<html><head>{head}</head><body><main>{body}</main></body></html>")
    assert (found.texts, found.note) == (["Sale"], note)


@pytest.mark.parametrize(
    "head",
    [
        "<style>p { -webkit-text-stroke: 1px black }</style>",
        "<style>p { box-shadow: inset 0 0 0 99px navy }</style>",
        "<style>p { color: black !important }</style>",
        "<style>p { animation: in 1s forwards } @keyframes in { to { color: black } }</style>",
        '<style media="(min-width: 1px)">p.w { color: black }</style>',
        '<link rel="StyleSheet" href="site.css">',
        '<link rel="preload stylesheet" href="site.css">',
    ],
)
def test_white_text_is_kept_where_a_style_that_is_not_followed_may_show_it(head):
    found = read("a.html", f'<html><head><style>.w {{ color: #fff }}</style>{head}</head><p class="w">Sale</p></html>')
    assert (found.texts, found.note) == (["Sale"], notes.WHITE)
