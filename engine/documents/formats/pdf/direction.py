"""Scripts that run from right to left. A PDF holds where each letter stands, and not the order of typing."""

import re
import unicodedata

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufefc]")

_LEFT_TO_RIGHT = re.compile(r"L([LNn ,+$]*[LN]|)|\$?N+([,+]N+)*\$?")
_AMONG_ARABIC = re.compile(r"L([LNn ,+$]*[LN]|)|N+([,]N+)*")
"""After Arabic letters, a sign beside a number does not turn with it."""
_RIGHT_TO_LEFT = re.compile(r"R([RNn ,+$]*R|)")
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": ",", "ES": "+", "ET": "$", "WS": " "}
_MIRRORED = str.maketrans("()[]{}", ")(][}{")


def is_right_to_left(text: str) -> bool:
    return len(RIGHT_TO_LEFT.findall(text)) * 2 > sum(map(str.isalpha, text))


def as_typed(glyphs: list[str]) -> list[int]:
    """The places of a line's glyphs, which are given from left to right, in the order in which they are read."""
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(glyph[0]), "n") for glyph in glyphs)
    order = list(range(len(glyphs)))
    strong = re.sub("[^LR]", "", kinds)
    if strong.count("R") * 2 >= len(strong) or strong[0] == strong[-1] == "R":
        is_arabic = any(unicodedata.bidirectional(glyph[0]) == "AL" for glyph in glyphs)
        for run in (_AMONG_ARABIC if is_arabic else _LEFT_TO_RIGHT).finditer(kinds):
            order[run.start() : run.end()] = reversed(order[run.start() : run.end()])
        return order[::-1]
    for run in _RIGHT_TO_LEFT.finditer(kinds):
        order[run.start() : run.end()] = [run.start() + at for at in as_typed(glyphs[run.start() : run.end()])]
    return order


def with_brackets_right(text: str) -> str:
    """Some files name a mirrored bracket by its look, and others by its meaning."""
    brackets = re.sub(r"[^()\[\]{}]", "", text)
    return text.translate(_MIRRORED) if brackets[:1] in tuple(")]}") and brackets[-1] in "([{" else text
