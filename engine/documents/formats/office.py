"""Office and OpenDocument files are zip archives of XML parts. One is checked before anything unpacks it."""

import io
import posixpath
import re
import zipfile
from pathlib import PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from engine.documents.document import check_tags, unreadable
from engine.errors import TooLarge

MOST_UNPACKED = 300 * 2**20

_OLE = bytes.fromhex("d0cf11e0a1b11ae1")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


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


class Relation(NamedTuple):
    kind: str
    """Such as `header` or `hyperlink`."""
    target: str
    """A part's name, or an address outside the file."""


class Package:
    def __init__(self, content: bytes) -> None:
        self.archive = zipfile.ZipFile(checked(content))
        self.names = set(self.archive.namelist())

    def xml(self, name: str) -> Any:
        """A part's root, which is an empty one if there is no such part. "Strict" files get the usual namespaces."""
        if name not in self.names:
            return etree.Element("missing")
        check_tags(content := self.archive.read(name))
        content = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
        return etree.fromstring(content, parser)

    def relations(self, name: str) -> dict[str, Relation]:
        """What a part refers to, by the ids that it uses."""
        folder, file = posixpath.split(name)
        found = {}
        for each in self.xml(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            found[each.get("Id")] = Relation(each.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, name: str, kind: str) -> str:
        """The first part of that kind which a part refers to. The file itself has the name ""."""
        return next((each.target for each in self.relations(name).values() if each.kind == kind), "")

    def main(self, root: str) -> tuple[str, Any]:
        """The main part's name and XML, whose root must have this tag."""
        name = self.related("", "officeDocument")
        if etree.QName(tree := self.xml(name)).localname != root:
            raise unreadable("The file is broken, or not what its ending says.")
        return name, tree

    def diagram(self, name: str) -> list[str]:
        """The texts in the boxes of a SmartArt drawing."""
        texts = ("".join(each.text or "" for each in line.iter("{*}t")) for line in self.xml(name).iter("{*}p"))
        return [text for text in texts if text.strip()]
