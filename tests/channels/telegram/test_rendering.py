"""Markdown becomes messages that Telegram takes, and loses nothing."""

import pytest
from hypothesis import given, settings

from channels.telegram.parts import render
from tests.channels.markdown import anything, documents, words
from tests.standins.telegram import covered, text_fault


def shown(markdown):
    (part,) = render(markdown)
    return part.text, [(entity["type"], covered(part.text, entity)) for entity in part.entities]


@given(anything)
@settings(max_examples=300)
def test_every_part_is_valid(markdown):
    for part in render(markdown):
        assert text_fault(part.text, part.entities) is None
        assert text_fault(part.plain().text, []) is None


@given(documents)
def test_no_text_is_lost(markdown):
    text = "\n".join(part.text for part in render(markdown))
    assert words(text) == words(markdown)
    assert (text.count("😀"), text.count("xxxxx") > 900) == (markdown.count("😀"), "xxxxx" in markdown)


@pytest.mark.parametrize(
    "text",
    [
        "a < b && c > d",
        "an *unclosed star and `tick",
        "List<String> goes in a <div>",
        "<details>\nhidden\n</details>",
        "a || b || c",
        "$5 or $6, ~10 days, ~roughly~",
        "2 * 3 * 4 and snake_case_name",
        "42.",
        "#",
        "Sources:\n\n[1]: https://example.com/a",
        "first line\nsecond line",
    ],
)
def test_what_only_looks_like_markup_stays_as_written(text):
    assert shown(text) == (text, [])


@pytest.mark.parametrize("text", ["", " \n", "\u200b"])
def test_nothing_to_see_gives_no_part(text):
    assert render(text) == []


def test_styles_are_placed_in_utf16_units():
    assert shown("# 😀 Title\n😀 **b *i* `c` d** ~~s~~") == (
        "😀 Title\n\n😀 b i c d s",
        [
            ("bold", "😀 Title"),
            ("bold", "b i "),
            ("italic", "i"),
            ("code", "c"),
            ("bold", " d"),
            ("strikethrough", "s"),
        ],
    )


def test_lists_keep_their_shape():
    markdown = (
        "Steps:\n\n3. one\n   - [x] done\n   - open\n     more\n4. two\n\n   also\n   ```sh\n   ls\n   ```\n\nEnd"
    )
    assert shown(markdown) == (
        "Steps:\n\n3. one\n   ☑ done\n   • open\n      more\n4. two\n   also\nls\n\nEnd",
        [("pre", "ls")],
    )


def test_words_on_the_line_of_a_fence_are_kept():
    assert shown("```run this\nls\n```") == ("run this\nls", [("pre", "run this\nls")])


def test_quotations_do_not_nest():
    assert shown("> a\n>> b\n\nc") == ("a\n\nb\n\nc", [("blockquote", "a\n\nb")])


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("[docs](/docs/a.md)", "docs (/docs/a.md)"),
        ("[here](http://localhost:3000)", "here (http://localhost:3000)"),
        ("[you](tg://user?id=1)", "you (tg://user?id=1)"),
        ("[write](mailto:a@example.com) <b@example.com>", "write (a@example.com) b@example.com"),
    ],
)
def test_a_link_that_telegram_would_refuse_is_written_out(markdown, text):
    assert shown(markdown) == (text, [])


def test_a_narrow_table_is_set_in_columns():
    grid = "Item  Price\n----  -----\n日本  3"
    assert shown("| Item | Price |\n|---|---|\n| 日本 | **3** |") == (grid, [("pre", grid)])


def test_a_wide_table_keeps_its_links_and_surplus_cells():
    text, styles = shown("| Item | Where |\n|---|---|\n| Tea | [shop](https://example.com)<br>now | extra |")
    assert text == "Item | Where\n\nTea | shop\nnow | extra"
    assert styles == [("bold", "Item | Where"), ("bold", "Tea"), ("text_link", "shop")]


def test_a_code_block_and_a_link_go_on_in_the_next_message():
    code = render("```python\n" + "    x = 1\n" * 600 + "```")
    assert [(part.entities[0]["language"], covered(part.text, part.entities[0])) for part in code] == [
        ("python", ("    x = 1\n" * lines).rstrip()) for lines in (409, 191)
    ]
    link = render(f"[{'word ' * 1000}](https://example.com)")
    assert [part.entities[0]["url"] for part in link] == ["https://example.com"] * 2


def test_many_styles_or_long_links_start_a_new_message_and_none_is_dropped():
    for piece in ("**a** ", f"[a](https://example.com/{'x' * 300}) "):
        assert sum(len(part.entities) for part in render(piece * 250)) == 250


def test_a_cut_leaves_an_emoji_whole():
    assert {part.text.replace("👩‍👩‍👧", "") for part in render("a" + "👩‍👩‍👧" * 1200)} == {"a", ""}


@pytest.mark.parametrize("piece", [">", "- ", "*a ", "[", "![a", "1. a\n"])
def test_deep_nesting_is_no_fault(piece):
    assert render(piece * 5000 + "end")[-1].text.endswith("end")
