"""YAML that was copied from a web page or a word processor."""

import pytest

from engine.base import yaml_text


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a:\n  url:~http://x\n  model: small\n", "line 2: column 7"),
        ("a:\n  b: 1\n  url:~http://x\n", "line 3: column 7"),
        ("a:\n  url:~x\n", "line 2: column 7"),
        ("a:\n~~b: 1\n", "line 2: column 1"),
        ("a:\n  b: 1\n  ~ c: 2\n", "line 3: column 3"),
        ("a:\n  -~one\n", "line 2: column 4"),
        ("a:~\n  b: 1\n", "line 1: column 3"),
        ("a: |\n  ~text\nb: |\n~~text\n", "line 4: column 1"),
    ],
)
def test_an_odd_space_in_the_structure_is_named(text, place):
    for space, name in (("\xa0", "no-break space"), ("\u3000", "ideographic space")):
        with pytest.raises(ValueError, match=f"{place} has an invisible character .{name}"):
            yaml_text.load(text.replace("~", space))


def test_an_odd_space_in_a_text_stays():
    text = 'a: 5~km\nb: |\n  ~Prix:~5\n  Note:~x\nc: "one\n  ~two"\nd: one\n  Note:~two\n'.replace("~", "\xa0")
    expected = ["5~km", "~Prix:~5\nNote:~x\n", "one ~two", "one Note:~two"]
    assert [value.replace("\xa0", "~") for value in yaml_text.load(text).values()] == expected
