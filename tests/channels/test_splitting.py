from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from channels.splitting import split, split_markdown
from tests.channels.markdown import anything, documents, words

sizes = st.sampled_from([len, lambda text: len(text.encode())])


@settings(max_examples=60)
@given(anything, sizes)
def test_plain_parts_fit_and_lose_only_white_space(text, size):
    parts = split(text, 500, size)
    assert all(part.strip() and size(part) <= 500 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


@settings(max_examples=60)
@given(anything, sizes)
def test_markdown_parts_fit(text, size):
    assert all(part.strip() and size(part) <= 500 for part in split_markdown(text, 500, size))


@settings(max_examples=40)
@given(documents)
def test_markdown_parts_lose_no_word(text):
    assert words("\n".join(split_markdown(text, 1000))) == words(text)


def test_a_code_block_goes_on_in_the_next_part():
    lines = [f"    print({number})" for number in range(100)]
    parts = split_markdown("Run:\n\n````python\n" + "\n".join(lines) + "\n````\n\nDone", 500)
    blocks = [token for part in parts for token in MarkdownIt().parse(part) if token.type == "fence"]
    assert len(blocks) == len(parts) > 1
    assert {block.info for block in blocks} == {"python"}
    assert "".join(block.content for block in blocks).splitlines() == lines
    assert parts[-1].endswith("````\n\nDone")


def test_a_link_is_not_cut():
    link = "[the terms of the sale](https://example.com/terms)"
    assert split_markdown("word " * 97 + link, 500)[1] == link


def test_an_emoji_is_not_cut():
    family = "👩‍👩‍👧"
    assert all(not part.replace(family, "") for part in split(family * 300, 502))
