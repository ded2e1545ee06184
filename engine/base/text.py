"""Measuring and cleaning text."""

import re

BYTES_PER_TOKEN = 3
SHORTENED = "\n[... shortened: the middle part is left out ...]\n"

QUESTION_MARK = re.compile("[?？؟¿]")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, for text whose author cannot be asked to send it again."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def whole_number(text: str, most_digits: int = 18) -> int | None:
    """The number, if the text is ASCII digits and nothing else. Up to 18 digits fit a 64-bit column."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= most_digits else None


def tokens(text: str) -> int:
    """A cautious estimate that needs no tokenizer."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // BYTES_PER_TOKEN)


def opening(text: str, length: int) -> str:
    """The first `length` characters, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[:length] + "…"


def shorten(text: str, limit: int) -> str:
    """Cut the middle out of `text` so that about `limit` tokens remain, and say so in place."""
    if tokens(text) <= limit:
        return text
    data = text.encode()
    keep = max(limit * BYTES_PER_TOKEN - len(SHORTENED), 8)
    head, tail = data[: keep - keep // 4], data[-(keep // 4) :]
    return head.decode(errors="ignore") + SHORTENED + tail.decode(errors="ignore")
