"""The numbers under which a session's model knows documents, and the list of sources below a reply."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct

from engine.knowledge import references
from engine.knowledge.contents import Hit
from engine.messages import Entry, Reference, parts_as_text

MOST_UNMARKED = 2

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MARK = re.compile(r"[\[【]\^?(\d{1,4}(?:, ?\d{1,4})*)[\]】]")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|]")
_HIGHEST_FOREIGN_MARK = 99
"""A higher number in square brackets is rather a year or an amount."""


class Cited(Struct):
    number: int
    document: str
    title: str
    link: str | None


def as_data(cited: Sequence[Cited]) -> dict[str, Any]:
    """What is stored with a reply's last step."""
    return {"knowledge": {"found": msgspec.to_builtins(cited)}}


def stored(data: Any) -> list[Cited]:
    is_ours = isinstance(data, dict) and "knowledge" in data
    return msgspec.convert(data["knowledge"]["found"], list[Cited]) if is_ours else []


def marks(reply: str) -> set[int]:
    return {int(each) for mark in _MARK.findall(_CODE.sub("", reply)) for each in mark.split(",")}


class Citations:
    """One turn's citations. They are rebuilt from the history, so a resumed turn and a follow-up keep the numbers."""

    def __init__(self, history: Sequence[Entry], first_seq: int, passages: dict[Reference, Hit]) -> None:
        """`passages` are those of the history that are still there."""
        self.passages = passages
        self.by_number = {reference.number: hit for reference, hit in passages.items()}
        self._highest = max([0, *(each.number for entry in history for each in entry.passages), *_foreign(history)])
        own = (each for entry in history if entry.seq > first_seq for each in entry.passages)
        self._of_this_turn = [each for each in own if each in passages]
        self._queries: list[str] = []
        self._last_echoed: tuple[str, list[int]] | None = None
        """A reply is asked about twice: before the transaction that ends the turn, and in it for its footer."""

    def refer_to(self, hits: Iterable[Hit], query: str = "") -> tuple[Reference, ...]:
        """Note that the model is given these passages. A document keeps its number."""
        found = tuple(map(self._reference, hits))
        self._of_this_turn += found
        self._queries.append(query)
        self._last_echoed = None
        return found

    def used(self, reply: str) -> list[Cited]:
        """The sources that the reply marks. If it marks none, those of this turn whose words it takes up."""
        hits = ((number, self.by_number[number]) for number in self._marked(reply) or self._echoed(reply))
        return [Cited(number, hit.document, hit.title, hit.link) for number, hit in hits]

    def footer(self, label: str, reply: str) -> str:
        is_marked = bool(self._marked(reply))
        lines = [
            f"- [{each.number}] {_linked(each)}" if is_marked else f"- {_linked(each)}" for each in self.used(reply)
        ]
        return "\n".join([label, *lines]) if lines else ""

    def _marked(self, reply: str) -> list[int]:
        return sorted(self.by_number.keys() & marks(reply))

    def _reference(self, hit: Hit) -> Reference:
        key = (hit.base, hit.source, hit.document, hit.link)
        same = (
            n for n, known in self.by_number.items() if (known.base, known.source, known.document, known.link) == key
        )
        if not (number := next(same, 0)):
            number = self._highest = self._highest + 1
        reference = references.to(hit, number)
        self.by_number[number] = self.passages[reference] = hit
        return reference

    def _echoed(self, reply: str) -> list[int]:
        if not self._last_echoed or self._last_echoed[0] != reply:
            self._last_echoed = reply, self._sharing_words_with(reply)
        return self._last_echoed[1]

    def _sharing_words_with(self, reply: str) -> list[int]:
        if not self._of_this_turn:
            return []
        from engine.documents import terms
        from engine.documents.languages import SMALL_TALK

        asked = {word for query in self._queries for word in terms.words(query)}
        # "I found nothing on X" repeats the query.
        said = set(terms.telling_words(reply[:5000])) - asked - SMALL_TALK
        shared: dict[int, set[str]] = {}
        for each in self._of_this_turn[-20:]:
            in_common = said & _words(self.passages[each].text)
            shared[each.number] = max(shared.get(each.number, set()), in_common, key=len)
        used: list[int] = []
        enough = max(2, min(4, len(said) // 2))
        while shared and len(used) < MOST_UNMARKED:
            best = max(shared, key=lambda number: len(shared[number]))
            if len(explained := shared.pop(best)) < enough:
                if len(explained) < 2:
                    break
                # A short passage may not have so many words. It counts if the reply has all that it adds to the query.
                if set(terms.telling_words(self.by_number[best].text)) - asked - SMALL_TALK - explained:
                    break
            used.append(best)
            shared = {number: words - explained for number, words in shared.items()}
        return used


@lru_cache(256)
def _words(passage: str) -> frozenset[str]:
    from engine.documents import terms

    return frozenset(terms.words(passage))


def _foreign(history: Sequence[Entry]) -> Iterable[int]:
    """The marks in replies whose passages are not known: those that a caller has brought, or release 0.1.0 wrote."""
    unknown = takewhile(lambda entry: not entry.circumstances, history)
    found = (number for entry in unknown if entry.role == "assistant" for number in marks(entry.text))
    return (number for number in found if number <= _HIGHEST_FOREIGN_MARK)


def _linked(cited: Cited) -> str:
    title = _MARKUP.sub(r"\\\g<0>", cited.title[:120])
    if not cited.link:
        return title
    return f"[{title}]({parts_as_text.link_target(cited.link)})"
