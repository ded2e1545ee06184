"""What every reader of a format gives."""

from dataclasses import dataclass, field

import charset_normalizer

from engine.documents.jobs import Passage
from engine.errors import Invalid

# What Windows, Excel and editors save. Among all that exist, a short text would often fit a wrong one better.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp950", "cp949"]


@dataclass
class Document:
    sections: list[Passage]
    """Of any length."""
    title: str = ""
    links: list[str] = field(default_factory=list)
    note: str | None = None
    """What could not be read."""


def unreadable(message: str) -> Invalid:
    return Invalid("document_unreadable", message)


def decode(content: bytes, charset: str | None = None) -> str:
    best = charset_normalizer.from_bytes(
        content, cp_isolation=[charset] if charset else _ENCODINGS, threshold=1 if charset else 0.5
    ).best()
    if best is None or "\x00" in (text := str(best)):
        raise unreadable("The file is not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
