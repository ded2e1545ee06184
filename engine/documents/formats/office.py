"""DOCX and XLSX are zip archives. This looks at one before a library unpacks it."""

import io
import zipfile
from pathlib import PureWindowsPath

from engine.documents.document import unreadable
from engine.errors import TooLarge

MOST_UNPACKED = 300 * 2**20

_OLE = bytes.fromhex("d0cf11e0a1b11ae1")


def checked(content: bytes) -> io.BytesIO:
    if content.startswith(_OLE):
        raise unreadable("The file is encrypted, or in the old Office format. Save it anew without a password.")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > MOST_UNPACKED:
        raise TooLarge("document_too_large", f"The file unpacks to over {MOST_UNPACKED >> 20} MB.")
    if any(".." in (path := PureWindowsPath(entry.filename)).parts or path.anchor for entry in entries):
        raise unreadable("The file is an archive with a path that leaves its folder.")
    return io.BytesIO(content)
