"""Cutting a long text into parts that a platform takes."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable

Size = Callable[[str], int]
"""A text's length as a platform counts it: at least one for each character."""

_FENCE = re.compile(r"^((?: {0,8}>| {0,8}(?:[-*+]|\d{1,9}[.)])(?= )){0,8} {0,24})(`{3,40}|~{3,40})(.*)$", re.MULTILINE)
_UNFINISHED_LINK = re.compile(r"!?\[[^\[\]]*(\]\([^()]*)?\Z")
_LANGUAGE = re.compile(r"[\w+#.-]{0,30}", re.ASCII)


def split(text: str, limit: int, size: Size = len) -> list[str]:
    """Cut between paragraphs, else lines, sentences, words or letters."""
    parts, start = [], 0
    while start < len(text):
        end = start + cut(text[start : start + limit + 1], limit, size)
        parts.append(text[start:end].strip("\n").rstrip())
        start = end
    return [part for part in parts if part]


def split_markdown(markdown: str, limit: int, size: Size = len) -> list[str]:
    """Split Markdown. A link stays whole, and a fenced code block is closed at a cut and opened again after it.

    The limit must leave room for two fences: 500 is enough.
    """
    parts, start, opening = [], 0, ""
    while start < len(markdown):
        room = limit - size(opening)
        window = markdown[start : start + room + 1]
        while True:
            text = window[: cut(window, room, size)]
            is_last = start + len(text) == len(markdown)
            reopening, closing = ("", "") if is_last else _open_fence(opening + text)
            if not (is_last or closing) and (link := _UNFINISHED_LINK.search(text, len(text) // 2)):
                text = text[: link.start()]
            part = (opening + text).strip("\n").rstrip() + closing
            if (excess := size(part) - limit) <= 0:
                break
            room = size(text) - excess
        parts.append(part)
        start, opening = start + len(text), reopening
    return [part for part in parts if part]


def cut(window: str, room: int, size: Size = len) -> int:
    """How many characters of `window` go into a part with so much room."""
    if size(window) <= room:
        return len(window)
    most = bisect_right(range(1, len(window)), room, key=lambda length: size(window[:length]))
    for gap in ("\n\n", "\n", ". ", "。", " "):
        if (place := window.rfind(gap, most // 2, most)) >= 0:
            return place + len(gap)
    return next((place for place in range(most, most // 2, -1) if not _joined(*window[place - 1 : place + 1])), most)


def _joined(before: str, after: str) -> bool:
    """Whether both belong to one emoji or accented letter."""
    return "\u200d" in (before, after) or unicodedata.category(after) in ("Mn", "Mc", "Me", "Sk")


def _open_fence(markdown: str) -> tuple[str, str]:
    """If the text ends inside a code block: the line that opens it again, and the one that closes it."""
    margin = fence = language = ""
    for before, marks, after in _FENCE.findall(markdown):
        if not fence and not (marks[0] == "`" and "`" in after):
            margin, fence, language = re.sub(r"[^>]", " ", before), marks, after.strip()
        elif fence and marks.startswith(fence) and not after.strip():
            fence = ""
    if not fence:
        return "", ""
    return f"{margin}{fence}{language if _LANGUAGE.fullmatch(language) else ''}\n", f"\n{margin}{fence}"
