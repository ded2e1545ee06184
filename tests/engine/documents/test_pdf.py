import pytest
from reportlab.lib.utils import simpleSplit

from engine.documents.formats import notes
from engine.documents.formats.pdf import direction
from tests.engine.documents.document_writers import drawn_pdf
from tests.engine.documents.files_read import read


def lines(*texts, left=50, top=700):
    def draw(canvas):
        for number, text in enumerate(texts):
            canvas.drawString(left, top - 12 * number, text)

    return draw


def test_two_columns_are_read_one_after_the_other_though_the_file_draws_them_by_row():
    columns = [
        "Returns are free within thirty days of delivery if the goods are unused and still in the box that we sent.",
        "Batteries cannot be sent back because carriers treat them as dangerous goods once the seal is broken.",
    ]

    def draw(canvas):
        for row, pair in enumerate(zip(*(simpleSplit(each, "Helvetica", 10, 180) for each in columns), strict=True)):
            canvas.drawString(50, 700 - 12 * row, pair[0])
            canvas.drawString(300, 700 - 12 * row, pair[1])

    assert read("a.pdf", drawn_pdf(draw)).texts == ["\n".join(columns)]


@pytest.mark.parametrize("corner", ["Service", ""])
@pytest.mark.parametrize("side", [-50, 50])
def test_centred_labels_head_the_values_that_stand_beside_them(corner, side):
    rows = [["Truing", "20", "25"], ["Battery", "", "35"], ["Fork", "60", "65"]]

    def draw(canvas):
        for column, label in enumerate([corner, "Leeds", "Hull"]):
            canvas.drawCentredString(100 + 170 * column, 700, label)
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                canvas.drawString(100 + 170 * column + (side if column else -60), 684 - 16 * row, text)

    [text] = read("a.pdf", drawn_pdf(draw)).texts
    header, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.split("\n"))
    assert (header, body) == ([corner, "Leeds", "Hull"], rows)


def test_a_word_broken_at_the_end_of_a_line_is_whole_and_a_compound_keeps_its_hyphen():
    page = lines("We give a guar-", "antee on each e-", "bike, and a well-", "made bell is well made.")
    assert read("a.pdf", drawn_pdf(page)).texts == [
        "We give a guarantee on each e-bike, and a well-made bell is well made."
    ]


def test_raised_digits_strokes_links_and_the_values_of_a_form_survive():
    def draw(canvas):
        canvas.drawString(50, 700, "$9 $6")
        canvas.setFontSize(6)
        canvas.drawString(75.1, 704, "99")
        canvas.setFontSize(10)
        lines("Terms", "", "Days to return:", top=676)(canvas)
        canvas.line(50, 703, 61, 703)
        canvas.linkURL("https://shop.example/", (48, 672, 85, 686))
        canvas.acroForm.textfield(name="days", value="45", x=130, y=647, width=40, height=16)
        for top, label, is_ticked in ((620, "Pickup", True), (590, "Loan", False)):
            canvas.acroForm.checkbox(name=label, checked=is_ticked, x=50, y=top - 2, size=10)
            canvas.drawString(65, top, label)

    found = read("a.pdf", drawn_pdf(draw))
    assert found.texts[0].split("\n\n") == [
        "~~$9~~ $6^99",
        "[Terms](https://shop.example/)",
        "Days to return: 45",
        "☒ Pickup",
        "☐ Loan",
    ]


def test_text_that_nobody_sees_is_left_out_and_named():
    def draw(canvas):
        lines("Price 49", "", "Blacked out")(canvas)
        canvas.rect(45, 672, 100, 14, fill=1, stroke=0)
        canvas.drawString(900, 600, "Beside the page")
        canvas.setFillGray(1)
        canvas.drawString(50, 600, "White on white")
        canvas.setFillGray(0.3)
        canvas.rect(45, 495, 200, 20, fill=1, stroke=0)
        canvas.setFillGray(1)
        canvas.drawString(50, 500, "White on grey")

    found = read("a.pdf", drawn_pdf(draw))
    assert (found.texts, found.note) == (["Price 49\n\nWhite on grey"], notes.HIDDEN)


def test_a_footer_comes_once_and_page_numbers_not_at_all():
    def page(number):
        def draw(canvas):
            lines(f"Chapter {'ABC'[number - 1]}", "goes on.", top=500)(canvas)
            canvas.drawString(50, 40, "Valid until May")
            canvas.drawString(400, 40, f"Page {number} of 3")

        return draw

    found = read("a.pdf", drawn_pdf(*map(page, (1, 2, 3))))
    assert found.texts == [*(f"Chapter {letter}\ngoes on." for letter in "ABC"), "Valid until May"]


def test_a_line_from_right_to_left_is_put_in_the_order_of_typing():
    for typed, drawn in {"מעל 200 שקלים": "םילקש 200 לעמ", "سعر XT900 اليوم": "مويلا XT900 رعس"}.items():
        assert "".join(drawn[at] for at in direction.as_typed(list(drawn))) == typed


def row_of(canvas, top, *texts):
    for column, text in enumerate(texts):
        canvas.drawString(54 + 90 * column, top, text)


def test_values_that_repeat_in_a_table_at_the_top_of_pages_are_no_header():
    def hours(town, closes):
        def draw(canvas):
            row_of(canvas, 790, "Store", "Monday", "Friday")
            row_of(canvas, 776, town, "09:00", "09:00")
            row_of(canvas, 762, "Depot", "07:00", closes)
            canvas.drawString(54, 500, f"Welcome to {town}.")

        return draw

    leeds, york = read("a.pdf", drawn_pdf(hours("Leeds", "08:00"), hours("York", "08:30"))).texts
    assert "| Leeds | 09:00 | 09:00 |" in leeds and "| Depot | 07:00 | 08:30 |" in york


def test_rows_without_borders_stand_under_a_header_that_has_them():
    def draw(canvas):
        canvas.grid([50, 140, 230, 320], [712, 696])
        row_of(canvas, 700, "Service", "Leeds", "Hull")
        row_of(canvas, 684, "Battery", "", "35")
        row_of(canvas, 670, "Fork", "", "60")
        canvas.setFillAlpha(0)
        row_of(canvas, 656, "Cost", "", "17")

    found = read("a.pdf", drawn_pdf(draw))
    assert found.texts == ["| Service | Leeds | Hull |\n| --- | --- | --- |\n| Battery |  | 35 |\n| Fork |  | 60 |"]
    assert found.note == notes.HIDDEN


@pytest.mark.parametrize("first_line", [0, 6, 12])
def test_a_cell_of_several_lines_that_is_drawn_last_stands_in_its_row(first_line):
    def draw(canvas):
        for row, texts in enumerate([("SKU", "Name", "Price"), ("A1", "", "5"), ("B2", "", "7"), ("C3", "Lock", "9")]):
            row_of(canvas, 700 - 26 * row, *texts)
        lines("A bell of brass", "for the bar", left=144, top=674 + first_line)(canvas)
        lines("A lamp with a", "spare battery", left=144, top=648 + first_line)(canvas)

    [text] = read("a.pdf", drawn_pdf(draw)).texts
    assert "| A1 | A bell of brass for the bar | 5 |\n| B2 | A lamp with a spare battery | 7 |\n| C3 | Lock" in text


def test_a_first_cell_of_three_lines_is_one_cell():
    def draw(canvas):
        row_of(canvas, 700, "Country", "Fee")
        lines("United", "Kingdom of", "Great Britain", left=54, top=688)(canvas)
        row_of(canvas, 688, "", "19")
        row_of(canvas, 652, "Italy", "8")

    assert "| United Kingdom of Great Britain | 19 |" in read("a.pdf", drawn_pdf(draw)).texts[0]


def test_rows_on_the_next_page_stay_in_the_last_group_and_not_in_the_first():
    def first(canvas):
        rows = [("Item", "Price"), ("Bells",), ("Brass", "5"), ("Steel", "6"), ("Locks",), ("Cable", "9")]
        for row, texts in enumerate(rows):
            canvas.setFont("Helvetica" if texts[-1].isdigit() else "Helvetica-Bold", 10)
            row_of(canvas, 200 - 14 * row, *texts)

    def second(canvas):
        row_of(canvas, 700, "Chain", "19")
        row_of(canvas, 686, "Frame", "29")

    text = read("a.pdf", drawn_pdf(first, second)).texts[-1]
    assert "Locks" in text and "Bells" not in text and "| Chain | 19 |" in text


def test_a_matrix_of_times_has_one_row_of_labels_as_a_sheet_aligns_them():
    def draw(canvas):
        row_of(canvas, 700, "", "Mon", "Tue", "Sat")
        for top, name, time in ((685, "Opens", "09:00"), (670, "Closes", "18:00")):
            canvas.drawString(54, top, name)
            for right in (230, 320, 410):
                canvas.drawRightString(right - 12, top, time)

    [text] = read("a.pdf", drawn_pdf(draw)).texts
    assert text.startswith("|  | Mon | Tue | Sat |\n| --- | --- | --- | --- |\n| Opens | 09:00 | 09:00 | 09:00 |")
