"""PDFs, page by page."""

from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from engine.documents.document import Document, listed, unreadable
from engine.documents.formats import Report
from engine.documents.jobs import Passage, Read

_FEWEST_CHARACTERS = 40
"""A scanner stamps a date or a page number on its pictures."""


def read(job: Read, progress: Report) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(job.content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise unreadable("The PDF is encrypted. Save it without a password.") from None
        raise
    pages, scanned = [], []
    with closing(pdf):
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\x02", "").strip()
                if len(text) < _FEWEST_CHARACTERS and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number)
            pages.append(Passage(f"Page {number}", text))
            if number % 20 == 0:
                progress(number / len(pdf))
    if scanned and all(number in scanned or not page.text for number, page in enumerate(pages, 1)):
        raise unreadable("The PDF is scanned: it holds pictures and no text. Run it through OCR first.")
    notes = [f"These pages are pictures, and were not read: {listed(scanned)}."] if scanned else []
    return Document(pages, notes=notes)
