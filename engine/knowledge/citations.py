"""The numbers under which a session's model knows documents, and the list of sources below a reply."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from engine.knowledge.contents import Hit
from engine.store.tables.sessions import history

MOST_UNMARKED = 2

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MARK = re.compile(r"[\[【]\^?(\d{1,4}(?:, ?\d{1,4})*)[\]】]")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|]")
_ENDS_A_LINK = re.compile(r"[\s()<>\\]")


class Shown(Struct):
    """A passage that the model was given."""

    number: int
    base: str
    source: str
    document: str
    title: str
    link: str | None
    position: int
    text: str


class Record(Struct):
    """What a search or a reading leaves in the history: with a tool's result, or with the step that cites it."""

    query: str | None
    """None if the model read on in a document, and did not search."""
    empty: bool
    found: list[Shown]

    def as_data(self) -> dict[str, Any]:
        return {"knowledge": msgspec.to_builtins(self)}


def recorded(conn: Connection, session_id: str, after: int) -> list[tuple[int, Record]]:
    """The records of a session after a place in its history, each with its own place."""
    query = select(history.c.seq, history.c.whole).where(history.c.session_id == session_id, history.c.seq > after)
    rows = conn.execute(query.where(history.c.whole.is_not(None)).order_by(history.c.seq))
    found: Iterable[tuple[int, Any]] = ((seq, whole.get("data")) for seq, whole in rows)
    return [
        (seq, msgspec.convert(data["knowledge"], Record))
        for seq, data in found
        if isinstance(data, dict) and "knowledge" in data
    ]


class Citations:
    """One turn's citations. They are rebuilt from the history, so a resumed turn and a follow-up keep the numbers."""

    def __init__(self, earlier: Sequence[tuple[int, Record]], first_seq: int) -> None:
        self.by_number = {shown.number: shown for _, record in earlier for shown in record.found}
        self._of_this_turn = [record for seq, record in earlier if seq > first_seq]
        self._last_echoed: tuple[str, list[int]] | None = None
        """A reply is asked about twice: for what its step cites, and for its footer."""

    def record(self, query: str | None, hits: Sequence[Hit]) -> Record:
        record = Record(query, not hits, [self._numbered(hit) for hit in hits])
        self._of_this_turn.append(record)
        self._last_echoed = None
        return record

    def used(self, reply: str) -> list[Shown]:
        """The sources that the reply marks. If it marks none, those of this turn whose words it takes up."""
        return [self.by_number[number] for number in self._marked(reply) or self._echoed(reply)]

    def footer(self, label: str, reply: str) -> str:
        if marked := self._marked(reply):
            lines = [f"[{number}] {_linked(self.by_number[number])}" for number in marked]
        else:
            lines = [_linked(self.by_number[number]) for number in self._echoed(reply)]
        return "\n".join([label, *(f"- {line}" for line in lines)]) if lines else ""

    def _marked(self, reply: str) -> list[int]:
        marks = (int(each) for mark in _MARK.findall(_CODE.sub("", reply)) for each in mark.split(","))
        return sorted(self.by_number.keys() & set(marks))

    def _numbered(self, hit: Hit) -> Shown:
        key = (hit.base, hit.source, hit.document, hit.link)
        same = (n for n, s in self.by_number.items() if (s.base, s.source, s.document, s.link) == key)
        number = next(same, max(self.by_number, default=0) + 1)
        shown = Shown(number, hit.base, hit.source, hit.document, hit.title, hit.link, hit.position, hit.text)
        self.by_number[number] = shown
        return shown

    def _echoed(self, reply: str) -> list[int]:
        if not self._last_echoed or self._last_echoed[0] != reply:
            self._last_echoed = reply, self._sharing_words_with(reply)
        return self._last_echoed[1]

    def _sharing_words_with(self, reply: str) -> list[int]:
        if not self._of_this_turn:
            return []
        from engine.documents import terms
        from engine.documents.languages import SMALL_TALK

        languages = terms.language_of(reply)
        asked = {word for record in self._of_this_turn for word in terms.words(record.query or "")}
        # "I found nothing on X" repeats the query.
        said = set(terms.telling_words(reply[:5000], languages)) - asked - SMALL_TALK
        shared: dict[int, set[str]] = {}
        for shown in [shown for record in self._of_this_turn for shown in record.found][-20:]:
            shared[shown.number] = max(shared.get(shown.number, set()), said & {*terms.words(shown.text)}, key=len)
        used: list[int] = []
        enough = max(2, min(4, len(said) // 2))
        while shared and len(used) < MOST_UNMARKED:
            best = max(shared, key=lambda number: len(shared[number]))
            if len(explained := shared.pop(best)) < enough:
                # A short passage may not have so many words. It counts if the reply has all that it adds to the query.
                adds = set(terms.telling_words(self.by_number[best].text, languages)) - asked - SMALL_TALK
                if len(explained) < 2 or adds - explained:
                    break
            used.append(best)
            shared = {number: words - explained for number, words in shared.items()}
        return used


def _linked(shown: Shown) -> str:
    title = _MARKUP.sub(r"\\\g<0>", shown.title[:120])
    if not shown.link:
        return title
    return f"[{title}]({_ENDS_A_LINK.sub(lambda odd: ''.join(f'%{byte:02X}' for byte in odd[0].encode()), shown.link)})"
