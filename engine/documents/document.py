"""What every reader of a format gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import chardet

from engine.documents.jobs import Passage
from engine.documents.tables.grid import Table
from engine.errors import Invalid, TooLarge

MOST_TAGS = 3_000_000
"""More would not be read within a worker's time and memory."""
MOST_COPIED = 30_000_000
"""Characters. A small file can ask for any number of copies of a cell."""

_MOST_LISTED = 20
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = (
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949, 850)),
    *(f"iso-8859-{number}" for number in (2, 5, 7, 9, 15)),
    *("gb18030", "big5", "shift_jis", "euc-jp", "euc-kr", "koi8-r", "koi8-u", "mac-roman"),
)
"""What Windows, Excel and older websites save. Among all that chardet knows, it takes a lone € for Hebrew."""
_SURE = 0.08
"""chardet gives prose more than this, and a price list, in which it may take £ for Ł, far less."""
_GUESSED = "The file does not tell its encoding, so {} was guessed. If a sign or an accent is wrong, save it as UTF-8."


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


def check_tags(markup: bytes) -> None:
    if markup.count(b"<") > MOST_TAGS:
        raise TooLarge("document_too_large", f"It has over {MOST_TAGS:,} tags of markup. Split it.")


def check_copies(characters: int) -> None:
    if characters > MOST_COPIED:
        raise TooLarge("document_too_large", "Its tables are too large once merged and repeated cells are written out.")


def decode(content: bytes, charset: str | None = None) -> str:
    return decode_with_notes(content, charset)[0]


def decode_with_notes(content: bytes, charset: str | None) -> tuple[str, list[str]]:
    """`charset` is what a web server says. It often says so of UTF-8 too."""
    among = (*_UNICODE, charset) if charset else (*_UNICODE, *_CODE_PAGES)
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=among, prefer_superset=True, no_match_encoding=None
    )
    if not found["encoding"] or "\x00" in (text := content.decode(found["encoding"], "replace")):
        raise unreadable("The file is not text in a known encoding. Save it as UTF-8.")
    notes = [_GUESSED.format(found["encoding"])] if found["confidence"] < _SURE and not charset else []
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), notes
