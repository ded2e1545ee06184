"""From a file to passages that are ready to be stored."""

import importlib
import re
import unicodedata
from collections.abc import Callable, Iterator

import msgspec

from engine.base.ids import digest
from engine.base.text import storable
from engine.documents import jobs
from engine.documents.cutting import PASSAGE_BYTES
from engine.documents.document import Document, unreadable
from engine.documents.indexing import Indexer
from engine.documents.jobs import Passage
from engine.documents.tables import pipes, rows
from engine.errors import TooLarge

MOST_PASSAGES = 100_000
MOST_CHARACTERS = 30_000_000
LONGEST_HEADING = 300
BATCH = 32

_READERS = {"csv": "csv_file"}
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff\ufffe]")


def read(job: jobs.Read, send: Callable[[jobs.Answer], None]) -> None:
    reader = importlib.import_module(f"engine.documents.formats.{_READERS.get(job.format, job.format)}")
    document: Document = reader.read(job, lambda done: send(jobs.Progress(done)))
    sheet_title, tables = rows.read(document.sheets)
    sections = [*document.sections, *(section for table in tables for section in table.sections)]
    if sum(len(section.text) for section in sections) > MOST_CHARACTERS:
        raise TooLarge("document_too_large", f"It has over {MOST_CHARACTERS:,} characters of text. Split it.")
    passages = [passage for section in document.sections for passage in _passages(section)]
    typed = []
    for table in tables:
        start = len(passages)
        passages += (passage for section in table.sections for passage in _passages(section))
        if count := sum(passage.cells is not None for passage in passages[start:]):
            typed.append(jobs.TypedTable(_line(table.name), table.columns, count, start, len(passages)))
    if len(passages) > MOST_PASSAGES:
        raise TooLarge("document_too_large", f"It has over {MOST_PASSAGES:,} passages or rows. Split it.")
    if not (passages or job.url):
        raise unreadable("The file holds no text.")
    title = _line(document.title or sheet_title) or job.title
    note = " ".join(dict.fromkeys(document.notes)) or None
    fingerprint = digest(msgspec.json.encode((title, passages, typed, note)))
    indexer = Indexer(job.base, title, passages)
    send(jobs.Found(title, fingerprint, len(passages), indexer.languages, document.links, note, typed))
    if fingerprint != job.known_digest:
        for start in range(0, len(passages), BATCH):
            batch = passages[start : start + BATCH]
            for position, passage in enumerate(batch, start):
                passage.terms = indexer.terms(position)
            send(jobs.Passages(batch))


def _passages(section: Passage) -> Iterator[Passage]:
    heading, text = _line(section.heading), re.sub(r"\n{3,}", "\n\n", _clean(section.text))
    for number, piece in enumerate(_cut(text)):
        yield Passage(heading, piece, section.link, cells=None if number else section.cells)


def _cut(text: str) -> Iterator[str]:
    if (size := len(text.encode())) <= PASSAGE_BYTES:
        yield from filter(None, [text])
        return
    even = min(PASSAGE_BYTES, size // (size // PASSAGE_BYTES + 1) * 5 // 4 + 1)  # Leaves no scrap at the end.
    gathered, size = "", 0
    for piece in pipes.pieces(text):
        if size + len(piece.encode()) > (even if size > PASSAGE_BYTES // 3 else PASSAGE_BYTES * 4 // 3):
            yield from filter(None, [gathered.strip()])
            gathered, size = "", 0
        gathered, size = gathered + piece, size + len(piece.encode())
    yield from filter(None, [gathered.strip()])


def _clean(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ")
    return "\n".join(line.rstrip() for line in storable(text).split("\n")).strip()


def _line(text: str) -> str:
    return " ".join(_clean(text).split())[-LONGEST_HEADING:]
