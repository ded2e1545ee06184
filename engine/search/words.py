"""Splits text into the words that are indexed and searched. It is done here so that both databases agree."""

import re
import unicodedata
from functools import lru_cache

from engine.base.ids import digest

LONGEST_WORD = 40
MOST_WORDS = 5000
"""The most different words of a message. With `LONGEST_WORD`, this keeps within PostgreSQL's limit of 1 MB."""

_UNSPACED = "\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese.
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are no letters to `\w`.
_WORD = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_INDIC}])+)")
_ASCII_WORD = re.compile(f"([a-z0-9]{{1,{LONGEST_WORD}}})[a-z0-9]*")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")


def words(text: str) -> list[str]:
    """Each word once, in lower case and without accents. Scripts without spaces give each character and each pair."""
    if text.isascii():
        found = _ASCII_WORD.findall(text.lower())
    else:
        found = []
        for run, word in _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())):
            found += [word[:LONGEST_WORD]] if word else [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
    return list(dict.fromkeys(found))[:MOST_WORDS]


@lru_cache(1024)
def tag(kind: str, name: str) -> str:
    """A word that no text can hold. It lets the full-text index itself narrow a search to an agent or a channel."""
    return "_" + digest(f"{kind}/{name}")[:12]


def private(owner: str, found: list[str]) -> list[str]:
    """The words of an account's own chats. Only a search with the same mark can match them."""
    mark = tag("owner", owner)
    return [mark + word for word in found]
