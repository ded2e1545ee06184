"""Markdown for property-based tests of renderers."""

import re
from itertools import count

from hypothesis import strategies as st

_WORD = "\ue000"
"""Stands for a word, until all are numbered."""

_SYMBOLS = ["a < b", "&", "&amp;", "2 * 3", "snake_case", "😀", "👩‍👩‍👧", "日本語", "ß", "$5 or $6", "~", "\\*", "<b>"]
_MARKUP = [
    *("*", "**", "_", "__", "~~", "`", "```", "~~~", "||", "$", "$$", "\\", "[", "]", "(", ")", "![", "](", "<", ">"),
    *("\n", "\n\n", "\r\n", " ", "    ", "\t", "# ", "> ", "- ", "1. ", "- [x] ", "---", "|", "|---|", "[^1]", "&#0;"),
    *("<br>", "<div>", "<!--", "<!channel>", "<@U1>", "@here", "https://example.com/a_b", "[a](b)", "[a]: /b", "word"),
    *("[](https://example.com)", "[a](javascript:b)", "[a](tg://user?id=1)", "😀", "\u200b", "\u202e", "\u0301"),
]

_words = st.sampled_from([1, 1, 1, 2, 2, 3, 5, 8, 40, 900]).map(lambda many: " ".join([_WORD] * many))


def _marked(inner):
    forms = ["**{}**", "*{}*", "_{}_", "~~{}~~", "[{}](https://example.com/a_b?c=1&d=2)", "[{}](/relative)", "{} *"]
    return st.builds(str.format, st.sampled_from(forms), inner)


_span = st.one_of(
    _words,
    _words.map("`{}`".format),
    _words.map("![{}](https://example.com/a.png)".format),
    _marked(_words),
    _marked(_marked(_words)),
    st.sampled_from(_SYMBOLS).map(f"{_WORD} {{}} {_WORD}".format),
    st.sampled_from(["x" * 5000, "😀" * 2100, " ".join([f"**{_WORD}** {_WORD}"] * 130)]),
)
_line = st.lists(_span, min_size=1, max_size=4).map(" ".join)


def _table(rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def _code(language, lines, times):
    return f"```{language}\n" + "\n".join(lines * times) + "\n```"


def _nested(blocks):
    def items(marker, texts):
        return "\n".join(marker + text.replace("\n", "\n" + " " * len(marker)) for text in texts)

    return st.one_of(
        blocks.map(lambda text: "> " + text.replace("\n", "\n> ")),
        st.builds(items, st.sampled_from(["- ", "1. "]), st.lists(blocks, min_size=1, max_size=3)),
    )


_code_line = st.sampled_from([_WORD, f"    {_WORD} = a < b && *c", "", f"# **{_WORD}**"])
_block = st.recursive(
    st.one_of(
        st.lists(_line, min_size=1, max_size=3).map("\n".join),
        _line.map("## {}".format),
        st.builds(_code, st.sampled_from(["", "python"]), st.lists(_code_line, max_size=4), st.sampled_from([1, 200])),
        st.integers(1, 3)
        .flatmap(lambda width: st.lists(st.lists(_span, min_size=width, max_size=width), min_size=1, max_size=3))
        .map(_table),
        st.just("***"),
    ),
    _nested,
    max_leaves=4,
)


def _numbered(blocks):
    numbers = count()
    return re.sub(_WORD, lambda _: f"w{next(numbers)}w", "\n\n".join(blocks))


documents = st.lists(_block, min_size=1, max_size=6).map(_numbered)
"""Every construct, nested, and often longer than a message. All its `words` are text that a reader must get."""

_soup = st.lists(st.sampled_from(_MARKUP) | st.text(st.characters(codec="utf-8"), max_size=5), max_size=40).map("".join)

anything = st.one_of(documents, _soup, st.builds(lambda text, times: text * times, _soup, st.integers(2, 200)))
"""Those, and broken markup of any length, of which every part must still be valid."""


def words(text):
    """The numbered words in a document, or in its parts joined by line breaks. Both lists must be equal."""
    return re.findall(r"w\d+w", text)
