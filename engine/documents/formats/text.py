"""Plain text."""

from engine.documents.document import Document, decode_with_notes
from engine.documents.formats import Report
from engine.documents.jobs import Passage, Read


def read(job: Read, progress: Report) -> Document:
    text, notes = decode_with_notes(job.content, job.charset)
    return Document([Passage("", text)], notes=notes)
