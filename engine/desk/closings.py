"""Telling a closing "thanks" from a message that needs an answer. In doubt, a message needs one."""

import re
import unicodedata

from sqlalchemy import select

from engine.sessions import Locked
from engine.store.tables.sessions import messages

_LONGEST = 120
_MOST_IN_A_ROW = 5

_QUESTION_MARK = re.compile("[?？؟¿]")
_WORD_OR_SYMBOL = re.compile(r"\w+|[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")

# A closing has a word of `_CLOSING`, and otherwise only words of `_BESIDE`. All are written without accents.
_CLOSING = frozenset(
    """thanks thank thx ty cheers appreciate appreciated bye goodbye ok okay alright great perfect awesome nice
    danke dank dankeschon tschuss wiedersehen super prima perfekt klar merci revoir parfait gracias adios perfecto
    grazie arrivederci perfetto bedankt dankjewel doei obrigado obrigada tchau спасибо пока
    谢谢 ありがとう ありがとうございます 👍 🙏 👌 👋 😊 🙂 ❤""".split()  # noqa: SIM905
)
_BESIDE = frozenset(
    """a again all and day evening for good got have help helped helps i is it lot many much quick really s so that
    the too very was weekend you your
    alles auf das die einen fur gut herzlichen hilfe ihnen ihre lieben noch schnelle schon schonen sehr tag und vielen
    war au beaucoup bonne journee muchas mille je u wel muito большое""".split()  # noqa: SIM905
)
_NO = frozenset({"no", "nope", "nein", "non", "nee", "nao", "нет"})


def contact_has_closed(locked: Locked) -> bool:
    """Whether the staff have answered, and the contact has since written nothing but thanks or a goodbye."""
    locked.flush("messages")
    said = select(*messages.c["role", "text", "speaker", "attachments"]).filter_by(session_id=locked.session.id)
    latest = said.where(messages.c.role != "notice").order_by(messages.c.seq.desc()).limit(_MOST_IN_A_ROW + 1)
    since: list[str] = []
    for row in locked.conn.execute(latest).all():
        if row.role != "user":
            return row.role == "staff" and _closes(since, row.text, row.speaker)
        if row.attachments:
            return False
        since.append(row.text)
    return False


def _closes(texts: list[str], answer: str, author: str | None) -> bool:
    """After a question of the staff, "ok, thanks" may be the go-ahead that they wait for. Only "no, thanks" closes."""
    if any(len(text) > _LONGEST or _QUESTION_MARK.search(text) or not _words(text) for text in texts):
        return False
    words = _words(" ".join(texts))
    if _QUESTION_MARK.search(answer):
        if not words & _NO:
            return False
        words -= _NO
    return bool(words & _CLOSING) and words <= _CLOSING | _BESIDE | _words(author or "")


def _words(text: str) -> set[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return set(_WORD_OR_SYMBOL.findall(unicodedata.normalize("NFC", plain)))
