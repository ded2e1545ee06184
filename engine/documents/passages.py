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
from engine.documents.tables import packing, pipes, rows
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
    typed, packs = _add_tables(tables, passages)
    if len(passages) > MOST_PASSAGES:
        raise TooLarge("document_too_large", f"It has over {MOST_PASSAGES:,} passages or rows. Split it.")
    if not (passages or job.url):
        raise unreadable(" ".join(["The file holds no text.", *dict.fromkeys(document.notes)]))
    if job.only_check:
        return
    title = _line(document.title or sheet_title) or job.title
    note = " ".join(dict.fromkeys([*document.notes, *rows.notes(tables)])) or None
    fingerprint = digest(msgspec.json.encode((title, passages, typed, packs, note)))
    indexer = Indexer(job.base, title, passages)
    send(jobs.Found(title, fingerprint, len(passages), indexer.languages, document.links, note, typed))
    if fingerprint != job.known_digest:
        for start in range(0, len(passages), BATCH):
            batch = passages[start : start + BATCH]
            for position, passage in enumerate(batch, start):
                passage.terms = indexer.terms(position)
            send(jobs.Passages(batch))
        for batch_of_packs in _in_batches(packs):
            send(batch_of_packs)


def _add_tables(tables: list[rows.Rows], passages: list[Passage]) -> tuple[list[jobs.TypedTable], list[bytes]]:
    """Add the tables' passages, and give the typed ones with their packs."""
    typed: list[jobs.TypedTable] = []
    packs: list[bytes] = []
    for table in tables:
        starts = []
        for section in table.sections:
            starts.append(len(passages))
            passages += _passages(section)
        if spans := [range(starts[row.start], starts[row.stop]) for row in table.typed]:
            typed.append(jobs.TypedTable(_line(table.name), table.columns, len(spans), len(packs)))
            packs += (packing.rows(spans), *table.packs)
    return typed, packs


def _in_batches(packs: list[bytes]) -> Iterator[jobs.Packs]:
    start = size = 0
    for stop, pack in enumerate(packs, 1):
        size += len(pack)
        if size > BATCH * PASSAGE_BYTES or stop - start == BATCH * 8 or stop == len(packs):
            yield jobs.Packs(start, packs[start:stop])
            start, size = stop, 0


def _passages(section: Passage) -> Iterator[Passage]:
    heading, text = _line(section.heading), re.sub(r"\n{3,}", "\n\n", _clean(section.text))
    for piece in _cut(text):
        yield Passage(heading, piece, section.link)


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
