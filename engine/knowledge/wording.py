"""A page's text as its pairs of neighbouring words, which tell an edited page from a replaced one."""

import heapq
import re
from itertools import pairwise

from sqlalchemy import Connection, select

from engine.store.tables.knowledge import passages

Wording = frozenset[tuple[str, str]]

MOST_PASSAGES = 30
SAMPLE = 32

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"  # Thai, Lao, Japanese and Chinese, where each letter counts as a word.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:-[^\W{_UNSPACED}]+)*")
_DIGIT = re.compile(r"\d")


def of(conn: Connection, version: int) -> Wording:
    """That of a document's beginning. Words with digits are left out: prices, times and request ids."""
    beginning = (passages.c.document_id == version) & (passages.c.position < MOST_PASSAGES)
    texts = (text for row in conn.execute(select(passages.c.heading, passages.c.text).where(beginning)) for text in row)
    lines = (_WORD.findall(line) for text in texts for line in text.casefold().splitlines())
    return frozenset(pair for line in lines for pair in pairwise(["", *(w for w in line if not _DIGIT.search(w))]))


def sample(wording: Wording) -> list[tuple[str, str]]:
    """A few pairs that stand for all. Similar texts have similar samples."""
    return heapq.nsmallest(SAMPLE, wording)
