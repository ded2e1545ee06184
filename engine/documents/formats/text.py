"""Plain text."""

from engine.documents.document import Document, decode
from engine.documents.formats import Report
from engine.documents.jobs import Passage, Read


def read(job: Read, progress: Report) -> Document:
    return Document([Passage("", decode(job.content, job.charset))])
