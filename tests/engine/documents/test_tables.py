"""What is taken for a table's header, title and groups, and how a table among prose is cut."""

import datetime

import pytest

from engine.documents.cutting import PASSAGE_BYTES
from engine.documents.tables import pipes
from engine.documents.tables.grid import Cell, Table
from engine.errors import Invalid, TooLarge
from tests.engine.documents.files_read import read

# A file, with "/" between its lines, and its passages, with ", " between theirs.
SHEETS = {
    "matrix": (",26,28/Day,5,6/Week,20,30", ["Day, 26: 5, 28: 6", "Week, 26: 20, 28: 30"]),
    "labels with units": ("Zone,2 kg,5 kg/A,4.9,6.9", ["Zone: A, 2 kg: 4.9, 5 kg: 6.9"]),
    "years": ("Item,2026,2027/Bell,5,6", ["Item: Bell, 2026: 5, 2027: 6"]),
    "keys and values": ("Phone,0113 496 0000/Open,9 to 18", ["Phone: 0113 496 0000, Open: 9 to 18"]),
    "keys and values, words first": ("Company,Acme/Founded,1999/Fax,12", ["Company: Acme, Founded: 1999, Fax: 12"]),
    "words under usual labels": ("Name,City/Ann,Leeds", ["Name: Ann, City: Leeds"]),
    "words alone": ("Ann,Leeds/Bob,York", ["| Ann | Leeds |, | --- | --- |, | Bob | York |"]),
    "no header": ("Bell,5,1/Lock,6,2", ["| Bell | 5 | 1 |, | --- | --- | --- |, | Lock | 6 | 2 |"]),
    "a list": ("Bell/Lock", ["Bell, Lock"]),
    "units": ("Item,Price,Stock/,$,-/Bell,5,1", ["Item: Bell, Price ($): 5, Stock: 1"]),
    "three header rows": (
        "To,Post,,Van,/,Fee,Days,Fee,Days/,EUR,,EUR,/Oslo,1,2,3,4",
        ["To: Oslo, Post Fee (EUR): 1, Post Days: 2, Van Fee (EUR): 3, Van Days: 4"],
    ),
    "a first row without its key": ("Item,Size,Fee/,XL,5/Cap,M,6", ["Size: XL, Fee: 5", "Item: Cap, Size: M, Fee: 6"]),
    "facts above, a remark below": (
        "Date,2027-01-01/From,Acme//SKU,Item,Price/A1,Bell,5//Prices include VAT.",
        ["Date: 2027-01-01, From: Acme", "SKU: A1, Item: Bell, Price: 5", "Prices include VAT."],
    ),
    "a gap and the header again": (
        "Item,Fee/A,5//B,6/Item,Fee/C,7",
        ["Item: A, Fee: 5", "Item: B, Fee: 6", "Item: C, Fee: 7"],
    ),
    "an odd row after a gap": (
        "Item,Fee/A,5//B,Ask staff/C,7",
        ["Item: A, Fee: 5", "Item: B, Fee: Ask staff", "Item: C, Fee: 7"],
    ),
    "two tables": ("Item,Price/Bell,5//Service,Fee/Fitting,20", ["Item: Bell, Price: 5", "Service: Fitting, Fee: 20"]),
    "two tables without a gap": (
        "Item,Price/A,5/Store,Opens/York,09:00",
        ["Item: A, Price: 5", "Store: York, Opens: 09:00"],
    ),
    "keys and values below a table": (
        "Item,Price,Stock/Bell,5,1//Phone,0113 496 0000/Open,9 to 18",
        ["Item: Bell, Price: 5, Stock: 1", "Phone: 0113 496 0000, Open: 9 to 18"],
    ),
    "side by side": (
        "Item,Fee,,Store,Staff/A,5,,York,2/B,6",
        ["Item: A, Fee: 5", "Item: B, Fee: 6", "Store: York, Staff: 2"],
    ),
    "a space between columns": (
        "Item,Fee,,Colour,Size/A,5,,red,M/B,6",
        ["Item: A, Fee: 5, Colour: red, Size: M", "Item: B, Fee: 6"],
    ),
    "zeros kept by a formula": ('SKU,Fee/="007",5', ["SKU: 007, Fee: 5"]),
}


@pytest.mark.parametrize("case", SHEETS)
def test_a_value_gets_its_own_label_or_none(case):
    content, expected = SHEETS[case]
    assert [text.replace("\n", ", ") for text in read("a.csv", content.replace("/", "\n")).texts] == expected


def test_titles_and_groups_stand_above_their_rows():
    bikes = "Bikes 2027\nModel,Price\nRoad\nLoire,899\nGravel\nElbe,999\n"
    alone = read("a.csv", bikes)
    assert (alone.title, [each.heading for each in alone.passages]) == ("Bikes 2027", ["Road", "Gravel"])
    with_another = read("a.csv", f"{bikes}\nShops\nStore,Opens\nYork,09:00\n")
    assert [each.heading for each in with_another.passages] == ["Bikes 2027 > Road", "Bikes 2027 > Gravel", "Shops"]


def test_a_decimal_comma_without_quotes_is_refused_even_in_every_row():
    with pytest.raises(Invalid, match="Line 2 has 3 cells"):
        read("a.csv", "Item,Price\nBell,9,90\nLock,20,50\n")


def test_what_the_file_says_of_its_header_counts_first():
    rows = [[Cell(text) for text in row] for row in (["Size", "26"], ["Day", "5"])]
    assert pipes.written(Table(rows)) == "Size: 26\nDay: 5"
    assert pipes.written(Table(rows, 1, "Rent")) == "Rent\n| Size | 26 |\n| --- | --- |\n| Day | 5 |"


def test_merged_cells_are_expanded_and_cells_stay_in_their_places():
    rows = [
        [Cell("Zone", rows=2), Cell("Post", columns=2)],
        [Cell("Fee"), Cell("Days")],
        [Cell("North", columns=3)],
        [Cell("A|B"), Cell("5\n6 by air", rows=2), Cell("2")],
        [Cell("C"), Cell("3")],
    ]
    assert pipes.written(Table.flowing(rows)).split("\n") == [
        "North",
        "| Zone | Post Fee | Post Days |",
        "| --- | --- | --- |",
        r"| A\|B | 5; 6 by air | 2 |",
        "| C | 5; 6 by air | 3 |",
    ]
    with pytest.raises(TooLarge):
        Table.flowing([[Cell("x", columns=1000)] * 30, *[[]] * 1000])


@pytest.mark.parametrize("ending", ["md", "txt"])
def test_each_piece_of_a_long_table_has_its_title_and_header(ending):
    rows = "".join(f"Town{number} | {number}\n" for number in range(200))
    first, *_, last = texts = read(
        f"a.{ending}", f"We ship.\n\nFees in EUR:\n\nTown | Fee\n:--|--:\n{rows}\nAsk us."
    ).texts
    assert all("Fees in EUR:\n| Town | Fee |\n| --- | --- |\n| Town" in text for text in texts)
    assert first.startswith("We ship.") and last.endswith("| Town199 | 199 |\n\nAsk us.")
    assert sum(text.count("| Town") - 1 for text in texts) == 200


def test_a_table_in_a_block_of_code_stays_as_it_is():
    code = "```\n| | |\n|-|-|\n| a | 1 |\n```"
    assert read("a.md", code).texts == [code]


@pytest.mark.parametrize("ending", ["md", "csv"])
def test_each_piece_of_a_very_wide_row_names_the_row(ending):
    rows = [["Model", *(f"Measure {at}" for at in range(300))], ["Loire", *map(str, range(1000, 1300))]]
    rows[1:1] = [["---"] * 301] if ending == "md" else []
    texts = read(f"a.{ending}", "\n".join("|".join(row) for row in rows)).texts
    assert len(texts) > 3 and all("Loire" in text and len(text) <= PASSAGE_BYTES * 4 / 3 for text in texts)
    assert all(any(f"Measure {at}" in text and str(1000 + at) in text for text in texts) for at in range(300))


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        (["1.299,00 €", "899 €", "1.099 €", "12,-"], [1299, 899, 1099, 12]),
        (["$1,299", "$5", "($2.50)"], [1299, 5, -2.5]),
        (["1 299,50 zł", "7 zł"], [1299.5, 7]),
        (["CHF 1'299.00", "1.25e+01"], [1299, 12.5]),
        (["899", "1,299"], [899, 1299]),
        (["1,799 €", "0,899 €"], [1.799, 0.899]),
        (["1.299 €", "2.499 €"], [None, None]),
        (["12.50 €", "1.299 €"], [12.5, None]),
        (["12.50", "12,50", "1,299"], [12.5, 12.5, None]),
        (["5 €", "6 €", "$7", "from 8 €", "2k"], [5, 6, None, None, None]),
    ],
)
def test_a_price_has_its_right_value_or_none(typed, values):
    found = read("a.csv", "Item;Price\n" + "".join(f"Bell;{text}\n" for text in typed))
    assert found.values(1) == values
    assert bool(found.note) == (None in values and "$7" not in typed)


def test_a_date_with_slashes_has_a_value_only_if_its_column_shows_the_order():
    sure, unsure = (read("a.csv", f"Item,Since\nA,03/04/2027\nB,{other}\n") for other in ("03/25/2027", "05/06/2027"))
    assert sure.values(1)[0] == datetime.date(2027, 3, 4).toordinal()
    assert unsure.values(1)[0] is None and '"03/04/2027" under Since' in unsure.note


def test_dates_that_have_become_numbers_are_named():
    assert "under Valid from" in read("a.csv", "Item,Stock,Valid from\nA,46450,46450\nB,46402,46402\n").note


@pytest.mark.parametrize("gap", ["", "\n"])
def test_tables_that_share_their_header_each_keep_their_own_title(gap):
    road, gravel = "Model,Price\nRhône,1299\nInn,999\n", "Model,Price\nLoire,899\nElbe,649\n"
    found = read("a.csv", f"Road\n{road}{gap}Gravel\n{gravel}")
    assert (found.title, [each.heading for each in found.passages]) == ("a", ["Road", "Road", "Gravel", "Gravel"])
    pages = read("a.csv", f"Bikes\n{road}{gap}Bikes\n{gravel}")
    assert (pages.title, [each.heading for each in pages.passages]) == ("Bikes", [""] * 4)


def test_a_comment_in_markdown_is_left_out_unless_it_is_code():
    found = read("a.md", "Price 49<!-- cost 17 -->\n\n<!--\n# Margin\n\n32\n-->\n\nType `<!-- more -->`.")
    assert (found.texts, found.note) == (["Price 49\n\nType `<!-- more -->`."], "Comments were left out.")
