"""What a Markdown parser drops must reach the reader, on every platform that renders it here."""

import pytest

from channels.livechat import plain
from channels.markdown import Event, Link, parse
from channels.slack import render as slack
from channels.telegram import parts
from engine.messages import Choice, parts_as_text

RENDERERS = {
    "livechat": plain.render,
    "slack": slack.render,
    "telegram": lambda markdown: [part.text for part in parts.render(markdown)],
}


@pytest.mark.parametrize("platform", RENDERERS)
@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("[Note]: urgent\n\n[Note]: later", ["[Note]: urgent", "[Note]: later"]),
        ("- Ask\n\n  [Note]: urgent\n- Wait", ["[Note]: urgent"]),
        ("| a |\n|---|\n| one | two |", ["one", "two"]),
        ("See [this][1].\n\n[1]: https://a.example\n[2]: https://b.example", ["this", "[2]: https://b.example"]),
        ("`x[1]: y`", ["x[1]: y"]),
        ("- [x] paid\n- [ ] sent", ["☑ paid", "☐ sent"]),
    ],
)
def test_no_text_is_lost(platform, markdown, kept):
    [text] = RENDERERS[platform](markdown)
    assert [words for words in kept if words not in text] == []


def test_a_definition_that_is_used_becomes_a_link():
    events = parse("[Note]: urgent\n\nSee [this][1].\n\n[1]: https://a.example")
    assert Event("Link", Link("https://a.example", "")) in events
    assert "".join(value for name, value in events if name == "Text") == "[Note]: urgentSee this."


@pytest.mark.parametrize("platform", RENDERERS)
@pytest.mark.parametrize("steps", ["1. Pack\n2. Post", "1) Pack\n2) Post"])
def test_choices_after_a_numbered_list_count_from_one(platform, steps):
    [text] = RENDERERS[platform](parts_as_text.after(steps, choices=[Choice("a", "Yes"), Choice("b", "No")]))
    assert text.endswith("1. Yes\n2. No")
