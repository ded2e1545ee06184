"""What every reader of a format gives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import charset_normalizer

from engine.documents.jobs import Passage
from engine.documents.tables.grid import Table
from engine.errors import Invalid

_MOST_LISTED = 20
_OTHER_SCRIPTS = ["utf_16", "utf_32", "cp1251", "cp932", "gb18030", "cp950", "cp949", "cp1252"]
_NOT_WESTERN = re.compile(rb"\A(\xff\xfe|\xfe\xff)|[\x81-\x9f\xa1-\xff]{4}")


@dataclass
class Document:
    sections: list[Passage]
    """A section may have any length. It is cut into passages later."""
    title: str = ""
    links: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """One sentence for each kind of thing that was left out. Together they are the document's note."""
    sheets: list[Table] = field(default_factory=list)
    """Tables whose rows stand alone. A table among prose is part of its section's text: see `tables`."""


def listed(names: Iterable[object]) -> str:
    """The first few of them, for a note."""
    distinct = list(dict.fromkeys(map(str, names)))
    return ", ".join(distinct[:_MOST_LISTED]) + ", …" * (len(distinct) > _MOST_LISTED)


def unreadable(message: str) -> Invalid:
    return Invalid("document_unreadable", message)


def decode(content: bytes, charset: str | None = None) -> str:
    """Left to itself, the detector takes short UTF-8 or Western text for Korean. So it chooses only among the rest."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        likely = [charset] if charset else _OTHER_SCRIPTS if _NOT_WESTERN.search(content) else ["cp1252"]
        text = str(charset_normalizer.from_bytes(content, cp_isolation=likely, threshold=1).best() or "\x00")
    if "\x00" in text:
        raise unreadable("The file is not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
