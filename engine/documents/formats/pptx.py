"""PowerPoint files, slide by slide."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from engine.documents.document import Document, listed
from engine.documents.formats import Report, formulas, marks, markup, notes
from engine.documents.formats.backdrop import Backdrop
from engine.documents.formats.office import Package
from engine.documents.formats.slide_colours import Colours
from engine.documents.jobs import Passage, Read

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_ON = ("1", "true")
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_SHAPES = (f"{P}sp", f"{P}pic", f"{P}graphicFrame", f"{P}grpSp")
_LINE = 150_000
"""Shapes whose tops lie so close together, about 4 mm, are read from left to right."""


def read(job: Read, progress: Report) -> Document:
    package = Package(job.content)
    name, presentation = package.main("presentation")
    relations, deck = package.relations(name), _Deck(package, presentation)
    slides = [relations[each.get(f"{R}id")].target for each in presentation.iterfind(f"{P}sldIdLst/{P}sldId")]
    for number, slide in enumerate(slides, 1):
        deck.add(number, slide)
        if number % 50 == 0:
            progress(number / len(slides))
    return deck.document()


class _Deck:
    def __init__(self, package: Package, presentation: Any) -> None:
        self._package = package
        self._size = presentation.find(f"{P}sldSz")
        self._sections: list[Passage] = []
        self._hidden: list[int] = []
        self._footers: list[str] = []
        self._notes: list[str] = []
        self._layouts: dict[str, Any] = {}
        self._masters: dict[str, tuple[Any, Any]] = {}
        """By a layout's name, its master and theme."""

    def add(self, number: int, name: str) -> None:
        package = self._package
        if (tree := package.xml(name)).get("show") in ("0", "false"):
            self._hidden.append(number)
            return
        if (layout := package.related(name, "slideLayout")) not in self._layouts:
            self._layouts[layout] = package.xml(layout)
            master = package.related(layout, "slideMaster")
            self._masters[layout] = package.xml(master), package.xml(package.related(master, "theme"))
            self._add_layout(layout)
        if not (package.related(name, "themeOverride") or package.related(layout, "themeOverride")):
            self._drop_white_text(tree, layout)
        slide, title, html = _Slide(package, name, self._notes), "", ""
        for shape in slide.shapes(tree.find(f"{P}cSld/{P}spTree"), self._layouts[layout], self._size):
            role = _role(shape)
            if role in ("title", "ctrTitle") and not title:
                title = " ".join(self._text(slide.html(shape)).replace("**", "").split())
            elif role in ("ftr", "hdr", "dt"):
                self._footers.append(self._text(slide.html(shape)))
            elif role != "sldNum":
                html += slide.html(shape)
        self._sections.append(Passage(f"Slide {number}: {title}".removesuffix(": "), self._text(html) or title))
        spoken = package.xml(package.related(name, "notesSlide")).iter(f"{P}sp")
        if any(_role(shape) == "body" and "".join(shape.itertext()).strip() for shape in spoken):
            self._notes.append("Speaker notes were left out.")
        if package.related(name, "comments"):
            self._notes.append(notes.COMMENTS)

    def document(self) -> Document:
        hidden = [f"Hidden slides were left out: {listed(self._hidden)}."] if self._hidden else []
        return Document([*self._sections, marks.margin_section(self._footers)], notes=hidden + self._notes)

    def _drop_white_text(self, tree: Any, layout: str) -> None:
        colours = Colours(tree, self._layouts[layout], *self._masters[layout])
        for run, backdrop in colours.white_runs(lambda shape: _box(shape, self._layouts[layout])).items():
            if run.findtext(f"{A}t", "").strip():
                self._notes.append(notes.HIDDEN if backdrop == Backdrop.WHITE else notes.WHITE)
                if backdrop == Backdrop.WHITE:
                    run.getparent().remove(run)

    def _add_layout(self, name: str) -> None:
        """Text on a layout or its master, such as a hotline, is shown on each of their slides."""
        for part in filter(None, (name, self._package.related(name, "slideMaster"))):
            slide = _Slide(self._package, part, [])
            for shape in slide.shapes(self._package.xml(part).find(f"{P}cSld/{P}spTree"), None, self._size):
                if shape.tag == f"{P}sp" and not _role(shape):
                    self._footers.append(self._text(slide.html(shape)))

    def _text(self, html: str) -> str:
        return markup.text(markup.parsed(html), self._notes)


class _Slide:
    def __init__(self, package: Package, name: str, left_out: list[str]) -> None:
        self._package = package
        self._relations = package.relations(name)
        self._left_out = left_out

    def shapes(self, group: Any, layout: Any, size: Any) -> Iterator[Any]:
        """Those that are seen, in the order of reading. The file's own order is that in which they were made."""
        found = [each[0][0] if each.tag.endswith("}AlternateContent") and len(each[0]) else each for each in group]
        boxes = {shape: _box(shape, layout) for shape in found if shape.tag in _SHAPES}
        for shape in _reading_order(boxes):
            left, top, right, bottom = boxes[shape]
            is_outside = size is not None and (left > int(size.get("cx")) or top > int(size.get("cy")))
            is_outside = is_outside or (size is not None and min(right, bottom) < 0)
            if is_outside or shape.find(f"*/{P}cNvPr").get("hidden") in _ON:
                self._left_out += [notes.HIDDEN] if "".join(shape.itertext()).strip() else []
            elif shape.tag == f"{P}grpSp":
                yield from self.shapes(shape, layout, None)  # A group has coordinates of its own.
            else:
                yield shape

    def html(self, shape: Any) -> str:
        if (table := shape.find(f".//{A}tbl")) is not None:
            return self._table(table)
        if (diagram := shape.find(".//{*}relIds")) is not None:
            texts = self._package.diagram(self._relations[diagram.get(f"{R}dm")].target)
            return "".join(f"<p>{escape(text)}</p>" for text in texts)
        if shape.tag == f"{P}graphicFrame" or next(shape.iter(f"{A}videoFile", f"{A}audioFile"), None) is not None:
            self._left_out.append(notes.EMBEDDED if shape.find(".//{*}chart") is None else notes.CHARTS)
            return ""
        if shape.tag == f"{P}pic":
            return f"<p>{markup.picture(shape.find(f'*/{P}cNvPr').get('descr', ''))}</p>"
        return self._paragraphs(shape)

    def _table(self, table: Any) -> str:
        has_header = table.xpath("*[local-name() = 'tblPr'][@firstRow = '1' or @firstRow = 'true']")
        html = ""
        for number, row in enumerate(table.iterfind(f"{A}tr")):
            tag, html = "th" if has_header and number == 0 else "td", html + "<tr>"
            for cell in row.iterfind(f"{A}tc"):
                if cell.get("hMerge") not in _ON and cell.get("vMerge") not in _ON:
                    spans = f'rowspan="{int(cell.get("rowSpan", 1))}" colspan="{int(cell.get("gridSpan", 1))}"'
                    html += f"<{tag} {spans}>{self._paragraphs(cell)}</{tag}>"
            html += "</tr>"
        return f"<table>{html}</table>"

    def _paragraphs(self, shape: Any) -> str:
        counts: dict[int, int] = {}
        lines = []
        for paragraph in shape.iter(f"{A}p"):
            if (html := "".join(map(self._run, paragraph))).strip():
                lines.append(f"<p>{escape(_label(paragraph, counts))} {html}</p>")
        return "".join(lines)

    def _run(self, element: Any) -> str:
        if element.tag == f"{A}br":
            return "<br>"
        if element.tag.endswith("}m"):
            return escape("".join(map(formulas.from_office, element)))
        if element.tag not in (f"{A}r", f"{A}fld") or element.get("type") == "slidenum":
            return ""
        text, style = element.findtext(f"{A}t", ""), element.find(f"{A}rPr")
        if style is None:
            return escape(text)
        # The font `sym` is for the private codes alone.
        font = style.find(f"{A}sym" if re.search("[\uf000-\uf0ff]", text) else f"{A}latin")
        text = text if font is None else marks.symbols(text, font.get("typeface", ""))
        link = next((self._relations.get(each.get(f"{R}id")) for each in style.iter(f"{A}hlinkClick")), None)
        return markup.styled(
            escape(text),
            bold=style.get("b") in _ON,
            struck=style.get("strike", "noStrike") != "noStrike",
            shift=float(style.get("baseline", "0").rstrip("%")),
            link=link.target if link and link.kind == "hyperlink" else "",
        )


def _label(paragraph: Any, counts: dict[int, int]) -> str:
    """A paragraph's number or tick. `counts` holds the last number of each level."""
    style = paragraph.find(f"{A}pPr")
    depth = 0 if style is None else int(style.get("lvl", 0))
    numbered = paragraph.find(f"{A}pPr/{A}buAutoNum")
    for level in [level for level in counts if level > depth or (level == depth and numbered is None)]:
        del counts[level]
    if numbered is None:
        sign, font = paragraph.find(f"{A}pPr/{A}buChar"), paragraph.find(f"{A}pPr/{A}buFont")
        name = "" if font is None else font.get("typeface", "")
        return "" if sign is None else marks.bullet(marks.symbols(sign.get("char", ""), name))
    kind = numbered.get("type", "")
    counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
    number = marks.numeral(counts[depth], _NUMERALS.get(kind[:7], "1"))
    return f"({number})" if kind.endswith("Both") else f"{number})" if kind.endswith("ParenR") else f"{number}."


def _role(shape: Any) -> str:
    """What a placeholder is for. Other shapes have no role."""
    placeholder = shape.find(f"*/{P}nvPr/{P}ph")
    return "" if placeholder is None else str(placeholder.get("type", "obj"))


def _box(shape: Any, layout: Any) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. A placeholder that was never moved has them from the layout."""
    frame = next(iter(shape.xpath("(. | *)/*[local-name() = 'xfrm'][count(*) > 1]")), None)
    if frame is not None:
        left, top = (int(frame[0].get(name, 0)) for name in ("x", "y"))
        return left, top, left + int(frame[1].get("cx", 0)), top + int(frame[1].get("cy", 0))
    if layout is not None and (placeholder := shape.find(f"*/{P}nvPr/{P}ph")) is not None:
        for other in layout.iterfind(f".//{P}sp/*/{P}nvPr/{P}ph"):
            if other.get("idx") == placeholder.get("idx"):
                return _box(other.getparent().getparent().getparent(), None)
    return 0, 0, 0, 0


def _reading_order(boxes: dict[Any, tuple[int, int, int, int]]) -> list[Any]:
    """From the top down, but a shape is followed by the one right below it, as a plan's name is by its price."""
    waiting = sorted(boxes, key=lambda shape: (boxes[shape][1] // _LINE, boxes[shape][0]))
    order: list[Any] = []
    while waiting:
        order.append(waiting.pop(0))
        left, top, right, bottom = boxes[order[-1]]
        beside = [each for each in waiting[:20] if abs(boxes[each][1] - top) < _LINE]
        # Shapes of other widths in one line are a label and its value, and stay together.
        if all(abs(boxes[each][2] - boxes[each][0] - (right - left)) < _LINE for each in beside):
            for each in waiting[:50]:
                box = boxes[each]
                is_card = box[3] - box[1] > (bottom - top) * 1.2 or (bottom - top) > (box[3] - box[1]) * 1.2
                if abs(box[0] - left) < _LINE and abs(box[2] - right) < _LINE and box[1] - bottom < _LINE * 3:
                    if is_card:
                        waiting.remove(each)
                        waiting.insert(0, each)
                    break
    return order
