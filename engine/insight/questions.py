"""Telling from its words whether a contact's message asks anything, and whether two ask the same."""

import re
import unicodedata

_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"[^\s@]{1,64}@[^\s@]{1,255}")
_FILLER = re.compile(
    r"yes|yeah|yep|sure|ok|okay|please|thanks|thank|you|can|reach|me|at|my|e|mail|email|address|phone|number|is|it|s"
    r"|here|and|or|ja|gern|gerne|klar|bitte|danke|meine|adresse|mailadresse|nummer|telefonnummer|ist|lautet|hier|und"
    r"|oder"
)


def asks_nothing(text: str) -> bool:
    """Whether it gives no more than an address, a number or a yes, as after "May we write to you?"."""
    if not text.strip() or "?" in text:
        return False
    return all(map(_FILLER.fullmatch, _LETTERS.findall(_ADDRESS.sub(" ", text).casefold())))


def wording(question: str) -> str:
    """The same for questions that differ only in case, punctuation and spacing."""
    text = unicodedata.normalize("NFKC", question).casefold()
    return " ".join("".join(" " if unicodedata.category(each)[0] in "PZC" else each for each in text).split())


def longest_word(question: str) -> str:
    return max(_WORD.findall(question), key=len, default="")
