import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels.slack.payloads import readable
from channels.slack.previews import defuse
from channels.slack.render import render
from tests.channels.markdown import anything, documents, words
from tests.standins.slack import as_read, may_ping, mrkdwn_fault

PINGS = ["<", "!", "@", ">", "here", "channel", "U1", "subteam^S1", "\\", "&lt;", "&#33;", "&#x40;", "&excl;"]
PINGS += ["&commat;", "&#104;ere", "[a](", ")", "[a]", "\n\n[a]: ", "|", "`", "*", "_", " ", "\n", "https://a.example/"]
attempts = st.lists(st.sampled_from(PINGS), max_size=12).map("".join)


@given(anything | attempts)
def test_every_part_is_within_the_limit_is_valid_and_pings_nobody(markdown):
    parts = render(markdown)
    assert [fault for part in parts if (fault := mrkdwn_fault(part))] == []
    assert bool(parts) == bool(markdown.strip())


@given(documents)
def test_no_text_is_lost_and_no_code_block_stays_open(markdown):
    parts = render(markdown)
    assert words(as_read("\n".join(parts))) == words(markdown)
    assert all(len(re.findall("^```$", part, re.MULTILINE)) % 2 == 0 for part in parts)


@given(attempts | anything, st.data())
def test_a_stream_pings_nobody_wherever_its_chunks_are_cut(markdown, data):
    cut = data.draw(st.integers(0, len(markdown)))
    assert defuse(markdown).startswith(defuse(markdown[:cut]))
    assert not may_ping(defuse(markdown))
    assert defuse(markdown).replace("\u200b", "") == markdown.replace("\u200b", "")


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("# A **title**\n\n**bold *both*** ~~gone~~ `a<b`", "*A title*\n\n*bold _both_* ~gone~ `a&lt;b`"),
        ("**two\nlines**", "*two*\n*lines*"),
        ("a < b & an unclosed *", "a &lt; b &amp; an unclosed *"),
        ("- a\n  - b\n- c\n\n3. d\n4. e", "• a\n    • b\n• c\n\n3. d\n4. e"),
        ("> a\n>\n> > b", "&gt; a\n&gt;\n&gt; b"),
        (
            "[a](https://a.example/?b=1&c=|) <a@b.example>",
            "<https://a.example/?b=1&amp;c=%7C|a> <mailto:a@b.example|a@b.example>",
        ),
        ("[all](!here) [you](@U1) <!channel>", "all (!here) you (@U1) &lt;!channel&gt;"),
        ("````html\n<!DOCTYPE html>\n  ```\n````", "```\n&lt;!DOCTYPE html&gt;\n  ``\u200b`\n```"),
        (
            "|Plan|Price|\n|-|-|\n|**Team**|5|extra|",
            "```\nPlan | Price\n---- | ----- | -----\nTeam | 5     | extra\n```",
        ),
        ("Sources\n\n[1]: https://a.example", "Sources\n\n[1]: https://a.example"),
        ("#", "#"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, mrkdwn):
    assert render(markdown) == [mrkdwn]


def test_a_style_and_a_link_go_on_whole_in_the_next_part():
    bold, link = render(f"**{'word ' * 1500}end**"), render(f"[{'word ' * 1500}end](https://a.example)")
    assert len(bold) > 1 and all(re.fullmatch(r"(\*\w[\w ]*\w\* ?)+", part) for part in bold)
    assert len(link) > 1 and all(re.fullmatch(r"(<https://a.example\|[\w ]+> ?)+", part) for part in link)


def test_nesting_of_any_depth_is_shown():
    assert "deep" in "".join(render("> - " * 3000 + "deep"))


def test_what_a_person_wrote_is_read_as_they_saw_it():
    text = "<@U1> <@U2> <#C1|help> <!here> <https://a.example?b&amp;c|this> <http://b.example|b.example> &amp;lt;3"
    assert readable(text, {"U1": "Ada"}) == "@Ada @U2 #help @here [this](https://a.example?b&c) b.example &lt;3"
