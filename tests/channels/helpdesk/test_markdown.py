import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.helpdesk.markdown import JOINER, render
from tests.channels.markdown import anything, documents, words
from tests.standins.liquid import runs_liquid

_LIQUID = [
    "{",
    "}",
    "%",
    "`",
    "```\n",
    " ",
    "\n",
    "{{contact.email}}",
    "{% raw %}",
    "{% endraw %}",
    "{%-endraw-%}",
    "a",
]
templates = st.lists(st.sampled_from(_LIQUID), max_size=25).map("".join)


@settings(max_examples=400)
@given(templates | st.builds(lambda text, times: text * times, templates, st.integers(2, 60)))
def test_liquid_is_never_run(markdown):
    assert all(len(part) <= 500 and not runs_liquid(part) for part in render(markdown, 500))


@given(templates)
def test_defusing_changes_nothing_that_can_be_seen(markdown):
    assert "".join(render(markdown, 4000)).replace(JOINER, "") == markdown.strip("\n").rstrip()


@settings(max_examples=80)
@given(anything)
def test_every_part_has_text_and_fits(markdown):
    assert all(part.strip() and len(part) <= 4000 for part in render(markdown, 4000))


@settings(max_examples=60)
@given(documents)
def test_no_word_is_lost(markdown):
    assert words("\n".join(render(markdown, 4000))) == words(markdown)


@pytest.mark.parametrize("code", ["`{{ name }}`", "```html\n{% if a %}{{ draw(a) }}{% endif %}\n```"])
def test_code_stays_fit_to_be_copied(code):
    assert render(code, 4000) == [code]


@pytest.mark.parametrize("text", ["{{contact.email}}", "{% if a %}", "`{% endraw %}{{contact.email}}{% raw %}`"])
def test_the_stand_in_knows_a_template(text):
    assert runs_liquid(text)
