import pytest
from hypothesis import given, settings

from channels.livechat.plain import render
from tests.channels.markdown import anything, documents, words
from tests.standins.livechat import MOST_BYTES


@settings(max_examples=150)
@given(anything)
def test_every_part_has_text_and_fits(markdown):
    assert all(part.strip() and len(part.encode()) <= MOST_BYTES for part in render(markdown))


@settings(max_examples=80)
@given(documents)
def test_no_word_is_lost(markdown):
    assert words("\n".join(render(markdown))) == words(markdown)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("# Title\n\n**Bold** and *so* `on`\nnext", "Title\n\nBold and so on\nnext"),
        ("a < b, 2 * 3, snake_case, *open and <order id>", "a < b, 2 * 3, snake_case, *open and <order id>"),
        ("See [the terms](https://example.com/t).", "See the terms (https://example.com/t)."),
        ("<https://example.com> or [a@example.com](mailto:a@example.com)", "https://example.com or a@example.com"),
        ("![](https://example.com/a.png)", "https://example.com/a.png"),
        ("3. one\n   - a\n   - b\n4. two\n\nEnd", "3. one\n   • a\n   • b\n4. two\n\nEnd"),
        ("> quoted\n> twice", "> quoted\n> twice"),
        ("| a | b |\n|---|---|\n| 1 | 2<br>3 |", "a | b\n1 | 2\n3"),
        ("```python\nif a:\n\n    b = x[1]: **c\n```", "if a:\n\n    b = x[1]: **c"),
        ("```Your code is 4711\nEnter it now\n```", "Your code is 4711\nEnter it now"),
        ("~~10 €~~ 8 €", "~10 €~ 8 €"),
        ("[Note]: urgent", "[Note]: urgent"),
        ("42.", "42."),
    ],
)
def test_markdown_reads_well_as_plain_text(markdown, text):
    assert render(markdown) == [text]
