"""In every format, each value of a table is found under its own labels, and under no others."""

import pytest

from engine.documents.cutting import PASSAGE_BYTES
from tests.engine.documents import document_writers, sheet_writers
from tests.engine.documents.drawn_tables import draw, facts_in
from tests.engine.documents.files_read import read

# By a file's ending: its writer, and what `draw` must spare that format.
WRITERS = {
    "csv": (sheet_writers.csv_file, {}),
    "docx": (document_writers.word, {}),
    "html": (document_writers.html, {}),
    "odt": (document_writers.odt, {}),
    "pdf": (document_writers.ruled_pdf, {"long_cells": False}),
    "unruled.pdf": (document_writers.unruled_pdf, {"long_cells": False}),
    "pptx": (document_writers.slides, {"most_rows": 20}),
    "md": (sheet_writers.markdown, {}),
    "ods": (sheet_writers.ods, {}),
    "xls": (sheet_writers.xls, {}),
    "xlsx": (sheet_writers.xlsx, {}),
}
SEEDS = 25


@pytest.mark.parametrize("ending", WRITERS)
def test_every_value_stands_under_its_own_labels(ending):
    write, limits = WRITERS[ending]
    for seed in range(SEEDS):
        tables = draw(seed, **limits)
        found = read(f"rates.{ending}", write(tables))
        said = {fact for text in found.texts for fact in facts_in(text)}
        assert said == {fact for table in tables for fact in table.facts}, f"seed {seed}"
        assert all(len(text.encode()) <= PASSAGE_BYTES * 4 / 3 for text in found.texts), f"seed {seed}"
        everything = " ".join([found.title, *(f"{each.heading} {each.text}" for each in found.passages)])
        assert all(table.title in everything for table in tables), f"seed {seed}"
