"""Word documents. What mammoth would miss is first written into the body as plain text, and it then makes the HTML."""

import io
import zipfile
from typing import Any

import mammoth
from lxml import etree

from engine.documents.document import Document
from engine.documents.formats import Report, marks, markup, notes
from engine.documents.formats.docx import formatting, inserts
from engine.documents.formats.docx.backdrops import Backdrops
from engine.documents.formats.docx.elements import R, Styles, W, is_on, new, properties, replace, run
from engine.documents.formats.docx.numbering import Numbering
from engine.documents.formats.office import Package
from engine.documents.jobs import Read

_STYLE_MAP = f"{formatting.STYLE_MAP}\nr.Picture => picture:fresh\np.Margins => margins:fresh"
_MARGINS = "<margins>-</margins>"


def read(job: Read, progress: Report) -> Document:
    word = _Word(Package(job.content))
    plain = word.plain()
    progress(0.3)
    html = mammoth.convert_to_html(plain, style_map=_STYLE_MAP, include_embedded_style_map=False).value
    progress(0.7)
    body, _, margins = html.partition(_MARGINS)
    document = markup.document(_tree(body), margins=_tree(margins))
    document.notes += word.left_out
    return document


class _Word:
    def __init__(self, package: Package) -> None:
        self.left_out: list[str] = []
        self._package = package
        self._name, self._document = package.main("document")
        self._styles = Styles(self._part("styles"))
        self._numbering = Numbering(self._part("numbering"), self._styles)
        self._margins = {name: package.xml(name) for name in self._margin_names()}
        parts = [self._document, *self._margins.values()]
        self._backdrops = Backdrops(parts, self._styles, self._part("theme"), self._part("settings"))

    def plain(self) -> io.BytesIO:
        """The file anew, with footnotes in their places, and the headers and footers after a paragraph `Margins`."""
        body = self._document.find(f"{W}body")
        self._simplify(body, self._name)
        for kind in ("footnote", "endnote"):
            self._insert_notes(body, kind)
        body.append(new("p", new("pPr", new("pStyle", val="Margins")), run("-")))
        for name, part in self._margins.items():
            self._simplify(part, name)
            inserts.mark_page_numbers(part)
            body.extend(part)
        if len(self._part("comments")):
            self.left_out.append(notes.COMMENTS)
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr("word/document.xml", etree.tostring(self._document))
            archive.writestr("word/numbering.xml", etree.tostring(self._part("numbering")))
            archive.writestr("word/styles.xml", etree.tostring(self._part("styles")))
        return file

    def _part(self, kind: str) -> Any:
        return self._package.xml(self._package.related(self._name, kind))

    def _simplify(self, part: Any, name: str) -> None:
        inserts.prune(part, self.left_out)
        formatting.resolve(part, self._styles, self._numbering, self._backdrops, self.left_out)
        inserts.flatten(part, self._package, self._package.relations(name), self.left_out)

    def _margin_names(self) -> list[str]:
        """The headers and footers that Word shows. Those of first and even pages may be switched off."""
        relations, found = self._package.relations(self._name), []
        has_even = is_on(properties(self._part("settings")), "evenAndOddHeaders")
        for reference in self._document.iter(f"{W}headerReference", f"{W}footerReference"):
            shown = {"first": is_on(properties(reference.getparent()), "titlePg"), "even": has_even}
            if shown.get(reference.get(f"{W}type"), True) and (relation := relations.get(reference.get(f"{R}id"))):
                found.append(relation.target)
        return list(dict.fromkeys(found))

    def _insert_notes(self, body: Any, kind: str) -> None:
        if not (references := list(body.iter(f"{W}{kind}Reference"))):
            return
        name = self._package.related(self._name, f"{kind}s")
        self._simplify(part := self._package.xml(name), name)
        by_id = {note.get(f"{W}id"): note for note in part}
        opening, _, closing = marks.footnote("\n").partition("\n")
        for reference in references:
            note = by_id.pop(reference.get(f"{W}id"), new(kind))
            runs = [each for line in note.iter(f"{W}p") for each in [run(" "), *line] if each.tag != f"{W}pPr"]
            replace(reference.getparent(), run(opening), *runs, run(closing))


def _tree(html: str) -> Any:
    tree = markup.parsed(html)
    for picture in list(tree.iter("picture")):
        label = picture.text_content().removeprefix("=")
        picture.clear(keep_tail=True)
        picture.tag = "img"
        picture.attrib.update({"alt": label} if label else {})
    return tree
