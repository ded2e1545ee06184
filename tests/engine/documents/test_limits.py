"""A small file that asks for much work is refused before that work is done."""

import pytest

from engine.documents.document import MOST_TAGS
from engine.errors import Problem
from tests.engine.documents.document_writers import odt_file, word_file
from tests.engine.documents.files_read import read


def rows(times, count):
    return odt_file(f"<table:table>{count * f'<table:table-row table:number-rows-repeated={times!r}/>'}</table:table>")


FILES = {
    "tags.docx": (lambda: word_file("<w:p/>" * MOST_TAGS), "tags of markup"),
    "tags.html": (lambda: "<p>a" * (MOST_TAGS + 1), "tags of markup"),
    "unclosed.html": (lambda: "<p>Prices</p>" + "<div>Bell 9" * 300, "never closed"),
    "nested.html": (lambda: "<table><tr><th>a<th>b<tr><td>c<td colspan=90>" * 40, "written out"),
    "one row.odt": (lambda: rows("999999999", 1), "written out"),
    "many rows.odt": (lambda: rows("900000", 300), "written out"),
}


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_with_the_cause(name):
    write, cause = FILES[name]
    with pytest.raises(Problem) as refusal:
        read(name, write())
    assert cause in refusal.value.message
