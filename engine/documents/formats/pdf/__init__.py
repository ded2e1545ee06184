"""PDFs, page by page. PDFium gives the letters and lines with their places, and the modules here read the layout."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from engine.documents.document import Document, listed, unreadable
from engine.documents.formats import Report, markdown, marks, notes
from engine.documents.formats.pdf import layout, margins, pieces, prose
from engine.documents.formats.pdf.annotations import Annotations
from engine.documents.formats.pdf.drawings import Drawings
from engine.documents.formats.pdf.letters import Letters
from engine.documents.formats.pdf.shapes import Page, Word
from engine.documents.jobs import Passage, Read, Scan, Transcripts
from engine.errors import TooLarge

MOST_SCANS = 100
"""Each is a request to a model, and its picture waits in the server's memory."""

_SCANNED = "The PDF is scanned: it holds pictures and no text. Choose a vision model in the base's settings."
_NOTHING_SEEN = "The PDF is scanned, and the vision model found no text in it, or broke off on every page."
_FEWEST_CHARACTERS = 40
"""A scanner stamps a date or a page number on its pictures."""
_LONGEST_STAMP = 200
"""The same, beside a picture that fills the page."""
_FEWEST_CURVES = 12
"""Fewer are round corners and ornaments."""
_NO_LETTER = re.compile("[\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read(job: Read, progress: Report) -> Document:
    with closing(_opened(job.content)) as pdf:
        reader = _Reader(pdf)
        for number in reader.each_page():
            if number % 20 == 0:
                progress(number / len(pdf))
        if pdf.count_attachments():
            reader.left_out.append(notes.EMBEDDED)
    pages, transcripts = reader.pages, job.transcripts or Transcripts("", {})
    seen = {number: markdown.with_plain_headers(text) for number, text in sorted(transcripts.pages.items()) if text}
    is_all_scanned = all(number in reader.scanned or not page.pieces for number, page in enumerate(pages, 1))
    if reader.scanned and is_all_scanned and not seen:
        raise unreadable(_NOTHING_SEEN if job.transcripts else _SCANNED)
    running = margins.take_out(pages) + reader.aslant
    texts = prose.mended(list(layout.texts(pages)))
    sections = [Passage(f"Page {number}", seen.get(number, text)) for number, text in enumerate(texts, 1)]
    unread = [number for number in reader.scanned if number not in transcripts.pages]
    why = "the vision model did not read them to the end" if job.transcripts else "the base has no vision model"
    illustrated = sorted([*reader.illustrated, *(number for number, text in transcripts.pages.items() if not text)])
    about_pages = {
        f"These pages are scans, which {transcripts.model} read. Check their numbers": list(seen),
        f"These pages are scans or pictures, and were left out because {why}": unread,
        "Pictures and charts were not read, on these pages": illustrated,
    }
    reader.left_out += [f"{note}: {listed(numbers)}." for note, numbers in about_pages.items() if numbers]
    return Document([*sections, marks.margin_section(running)], notes=reader.left_out)


def scans(content: bytes) -> Iterator[Scan]:
    """The pages that only a look can read, as pictures."""
    from engine.documents import pictures  # libvips is slow to load.

    with closing(_opened(content)) as pdf:
        reader = _Reader(pdf)
        for _ in reader.each_page():
            if len(reader.scanned) > MOST_SCANS:
                raise TooLarge("document_too_large", f"It has over {MOST_SCANS} scanned pages. Split it.")
        for number in reader.scanned:
            with closing(pdf[number - 1]) as page:
                bitmap = page.render(pictures.fitting(*page.get_size()), rev_byteorder=True, prefer_bgrx=True)
                yield Scan(number, pictures.from_pixels(bytes(bitmap.buffer), bitmap.width, bitmap.height))


def _opened(content: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise unreadable("The PDF is encrypted. Save it without a password.") from None
        raise
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        pdf.close()
        raise unreadable("The PDF is a form that only Adobe Reader can show. Print it to a new PDF there.")
    pdf.init_forms()
    return pdf


class _Reader:
    def __init__(self, pdf: Any) -> None:
        self._pdf = pdf
        self.pages: list[Page] = []
        self.scanned: list[int] = []
        self.illustrated: list[int] = []
        self.aslant: list[str] = []
        self.left_out: list[str] = []

    def each_page(self) -> Iterator[int]:
        """Reads the pages, and gives the number of each once it is read."""
        for number in range(1, len(self._pdf) + 1):
            with closing(self._pdf[number - 1]) as page:
                self._add(page)
            yield number

    def _add(self, page: Any) -> None:
        letters = Letters(page)
        drawings, annotations = Drawings(page, letters), Annotations(self._pdf, page, letters, self.left_out)
        found, aslant = letters.words()
        self.aslant.append(aslant)
        words = [
            word
            for word in found
            if letters.frame.holds(word.left + 1, word.centre[1]) or letters.frame.holds(*word.centre)
            if not (drawings.hides(word) or any(box.holds(*word.centre) for box in annotations.redactions))
        ]
        if len(words) < len(found):
            self.left_out.append(notes.HIDDEN)
        text = "".join(word.text for word in words)
        # Some fonts do not say which letters their signs are. Only a look at the page can tell.
        is_garbled = len(text) > _FEWEST_CHARACTERS and len(_NO_LETTER.findall(text)) * 4 > len(text)
        covered = sum(box.width * box.height for box in drawings.pictures) / (
            letters.frame.width * letters.frame.height
        )
        is_drawn = covered > 0.05 or drawings.curves > (4 * _FEWEST_CURVES if text else 0)
        if is_garbled or (is_drawn and len(text) < (_LONGEST_STAMP if covered > 0.8 else _FEWEST_CHARACTERS)):
            self.scanned.append(len(self.pages) + 1)
        elif drawings.pictures or drawings.curves >= _FEWEST_CURVES:
            self.illustrated.append(len(self.pages) + 1)
        words = [] if is_garbled else words
        pieces.mark(words, drawings.across + annotations.strokes, annotations.links)
        _add_values(words, drawings, annotations)
        self.pages.append(
            Page(pieces.assembled(words, drawings.down), drawings.across, drawings.down, letters.frame.height)
        )


def _add_values(words: list[Word], drawings: Drawings, annotations: Annotations) -> None:
    values = list(annotations.values)
    for box, is_ticked in sorted(drawings.tick_boxes(), key=lambda found: not found[1]):
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        level = [word for word in words if abs(word.centre[1] - y) < word.size / 2]
        is_labelled = any(0 < word.left - box.right < word.size * 1.5 for word in level)
        is_filled = any(box.holds(*word.centre) for word in level) or any(other.holds(x, y) for other, _ in values)
        if is_labelled and not is_filled:
            values.append((box, marks.box(is_ticked)))
    for box, value in values:
        pieces.insert(words, box, value)
