"""Telling a closing "thanks" from a message that needs an answer. In doubt, a message needs one."""

import re
import unicodedata
from functools import cache

from sqlalchemy import select

from engine.base.text import QUESTION_MARK
from engine.desk.closing_phrases import BESIDE, CLOSING, NO, NOTHING_MORE
from engine.sessions import Locked
from engine.store.tables.sessions import messages

_LONGEST = 120
_MOST_IN_A_ROW = 5

_WORD_OR_SYMBOL = re.compile(r"\w+|[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")

_LINK = re.compile(r"https?://\S*[^\s?]")
_SMILE = re.compile(r"[:;]-?[)D]")
_FROWN = re.compile(r":'?-?[(/]")
_MOST_WORDS_IN_A_PHRASE = 7


def contact_has_closed(locked: Locked) -> bool:
    """Whether the staff have answered, and the contact has since written nothing but thanks or a goodbye."""
    locked.flush("messages")
    said = select(*messages.c["role", "text", "speaker", "attachments"]).filter_by(session_id=locked.session.id)
    latest = (
        said.where(messages.c.role.not_in(("notice", "prompt")))
        .order_by(messages.c.seq.desc())
        .limit(_MOST_IN_A_ROW + 1)
    )
    since: list[str] = []
    for row in locked.conn.execute(latest).all():
        if row.role != "user":
            return row.role == "staff" and closes(since[::-1], row.text, row.speaker)
        if row.attachments:
            return False
        since.append(row.text)
    return False


def closes(texts: list[str], answer: str, author: str | None) -> bool:
    """Whether the texts consist of known phrases alone, and one of those is a closing.

    After a question of the staff, "ok, thanks" may be the go-ahead that they wait for. It then takes a "no, thanks".
    """
    if any(len(text) > _LONGEST or QUESTION_MARK.search(text) or _FROWN.search(text) for text in texts):
        return False
    said = [_words(_SMILE.sub(" 🙂 ", text)) for text in texts]
    if not all(said):
        return False
    was_asked = bool(QUESTION_MARK.search(_LINK.sub("", answer)))
    enough = NOTHING_MORE + NO if was_asked else NOTHING_MORE
    kinds = {"closing": _pattern(CLOSING), "beside": _pattern(BESIDE), "enough": _pattern(enough)}
    readings = _readings([word for words in said for word in words], kinds, _words(author or ""))
    return any("closing" in found and ("enough" in found or not was_asked) for found in readings)


def _readings(words: list[str], kinds: dict[str, re.Pattern[str]], names: list[str]) -> set[frozenset[str]]:
    """For each way to cut all the words into phrases and names, the kinds of phrases that it has."""
    up_to: list[set[frozenset[str]]] = [{frozenset()}]
    for end, word in enumerate(words, 1):
        here = set(up_to[-1]) if word in names else set()
        for start in range(max(end - _MOST_WORDS_IN_A_PHRASE, 0), end):
            for kind, pattern in kinds.items():
                if up_to[start] and pattern.fullmatch(" ".join(words[start:end])):
                    here |= {found | {kind} for found in up_to[start]}
        up_to.append(here)
    return up_to[-1]


@cache
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_plain("|".join(phrases)))


def _words(text: str) -> list[str]:
    return _WORD_OR_SYMBOL.findall(_plain(text))


def _plain(text: str) -> str:
    """In lower case and without accents. German is also typed with "oe" and "ue" for its umlauts."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("oe", "o").replace("ue", "u")
