"""OpenDocument text, as LibreOffice writes it."""

import re
from html import escape
from typing import Any

from lxml import etree

from engine.documents.document import Document, check_copies, unreadable
from engine.documents.formats import Report, formulas, marks, markup, notes
from engine.documents.formats.backdrop import Backdrop
from engine.documents.formats.office import Package
from engine.documents.jobs import Read

_Style = dict[str, str]

_SILENT = {"note-citation", "number", "forms", "table-columns", "title", "desc", "ruby-text", "placeholder", "script"}
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_INHERITED = ("display", "font-weight", "font-name", "text-line-through-style", "text-position", "color", "paper")
_FILL = ("fill", "fill-color", "background-color", "opacity", "opacity-name", "background-transparency")


def read(job: Read, progress: Report) -> Document:
    package = Package(job.content)
    if package.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise unreadable("The file is encrypted. Save it without a password.")
    content, shared = package.xml("content.xml"), package.xml("styles.xml")
    if (body := content.find("{*}body/{*}text")) is None:
        raise unreadable("The file is broken, or not what its ending says.")
    # Each of the two parts has automatic styles of its own, and their names may be the same.
    paper = _paper(content, shared)
    writer, margin_writer = _Writer(package, paper, shared, content), _Writer(package, paper, shared)
    html = writer.inside(body, {"paper": paper})
    progress(0.5)
    used = {"Standard", *(_get(each, "master-page-name") for each in content.iter("{*}style")), *writer.pages}
    pages = list(shared.iter("{*}master-page"))
    used |= {_get(page, "next-style-name") for page in pages if _get(page, "name") in used}
    margins = [each for page in pages if _get(page, "name") in used for each in page]
    behind = Backdrop.COLOUR if any(map(_is_filled, shared.iter("{*}header-footer-properties"))) else paper
    shown = (each for each in margins if _get(each, "display") != "false")
    margin_html = "".join(margin_writer.inside(each, {"paper": behind}) for each in shown)
    document = markup.document(markup.parsed(html), margins=markup.parsed(margin_html))
    document.notes += writer.left_out + margin_writer.left_out
    return document


class _Writer:
    """Writes elements as HTML."""

    def __init__(self, package: Package, paper: Backdrop, *parts: Any) -> None:
        self.left_out: list[str] = []
        self.pages: set[str] = set()
        """The page styles that paragraphs have asked for."""
        self._package = package
        self._page_paper = paper
        self._copied = 0
        self._styles = {_get(each, "name"): each for part in parts for each in part.iter("{*}style")}
        self._known: dict[str, _Style] = {}
        self._numbering = _Numbering(parts)
        controls = (each for part in parts for form in part.iter("{*}form") for each in form)
        self._controls = {_get(each, "id"): each for each in controls}

    def inside(self, element: Any, style: _Style) -> str:
        pieces = [self._text(element.text, style)]
        for child in element:
            pieces += self._element(child, style), self._text(child.tail, style)
        return "".join(pieces)

    def _element(self, element: Any, around: _Style) -> str:
        name = _name(element)
        style = around | self._style(_get(element, "style-name")) if name in ("p", "h", "span") else around
        if ":drawing:" in element.tag and name not in ("a", "text-box"):
            style = style | {"paper": self._fill(element)}
        elif name not in ("p", "h", "span") and self._style(_get(element, "style-name")).get("paper"):
            style = style | {"paper": Backdrop.COLOUR}  # A section or an index may have a fill.
        if _is_hidden(element):
            self.left_out += [notes.HIDDEN] if name != "section" or "".join(element.itertext()).strip() else []
            return ""
        match name:
            case "p" | "h":
                return self._paragraph(element, style)
            case "s" | "tab":
                return " "
            case "line-break":
                return "<br>"
            case "a":
                return markup.styled(self.inside(element, style), link=_get(element, "href"))
            case "note":
                text = re.sub(r"</?p>", " ", self.inside(element, {"paper": self._page_paper})).strip()
                return "" if style.get("display") == "none" else marks.footnote(text)
            case "table":
                return f"<table>{self._rows(element, 'td', self._paper(element, around['paper']))}</table>"
            case "frame":
                return "" if style.get("display") == "none" else self._frame(element, style["paper"])
            case "control":
                return f" {escape(_state(self._controls.get(_get(element, 'control'), element)))} "
            case "fieldmark" if "CHECKBOX" in _get(element, "type"):
                return marks.box(any(_get(each, "value") == "true" for each in element))
            case "page-number" | "page-count" if next(element.iterancestors("{*}master-page"), None) is not None:
                return marks.PAGE_NUMBER
            case "annotation":
                self.left_out.append(notes.COMMENTS)
            case "tracked-changes":
                self.left_out += [notes.DELETED] if element.find(".//{*}deletion") is not None else []
            case _ if name not in _SILENT:
                return self.inside(element, style)
        return ""

    def _paragraph(self, element: Any, style: _Style) -> str:
        if any(_name(each) == "hidden-paragraph" and _get(each, "is-hidden") == "true" for each in element):
            self.left_out.append(notes.HIDDEN)
            return ""
        html = self.inside(element, {key: style[key] for key in _INHERITED if key in style})
        if style.get("display") == "none" and not html:
            return ""
        self.pages.add(style.get("page", ""))
        level = int(_get(element, "outline-level") or 1) + 1 if _name(element) == "h" else 0
        tag = "h1" if "Title" in style else f"h{min(level, 6)}" if level else "p"
        return f"<{tag}>{escape(self._numbering.next(element, style.get('list', '')))} {html}</{tag}>"

    def _text(self, text: str | None, style: _Style) -> str:
        behind = style["paper"] if style.get("color", "").lower() == "#ffffff" and text and text.strip() else None
        if not text or style.get("display") == "none" or behind == Backdrop.WHITE:
            self.left_out += [notes.HIDDEN] if text and text.strip() else []
            return ""
        self.left_out += [notes.WHITE] if behind == Backdrop.UNKNOWN else []
        position = (style.get("text-position") or "0").split()[0]
        return markup.styled(
            escape(marks.symbols(text, style.get("font-name", ""))),
            bold=style.get("font-weight") == "bold",
            struck=style.get("text-line-through-style", "none") != "none",
            shift={"super": 1, "sub": -1}.get(position) or float(position.rstrip("%")),
        )

    def _style(self, name: str) -> _Style:
        """A style's properties of text with those that it inherits, and the names of these styles as keys."""
        if name not in self._known:
            self._known[name] = {}  # Styles may be based on each other in a circle.
            if (style := self._styles.get(name)) is not None:
                own = {_name(k): v for each in style.iterfind("{*}text-properties") for k, v in each.attrib.items()}
                more = {"list": _get(style, "list-style-name"), "page": _get(style, "master-page-name"), name: name}
                own |= {"color": ""} if own.get("use-window-font-color") == "true" else {}
                own |= {"paper": Backdrop.COLOUR} if any(map(_is_filled, style)) else {}
                shapes = style.iterfind("{*}graphic-properties")
                own |= {f"shape {key}": text for each in shapes for key in _FILL if (text := _get(each, key))}
                inherited = self._style(_get(style, "parent-style-name"))
                self._known[name] = inherited | own | {key: text for key, text in more.items() if text}
        return self._known[name]

    def _paper(self, part: Any, behind: str) -> str:
        """What lies behind the text in a table, row or cell. A template or a default style may bring any fill."""
        columns = part.iter("{*}table-column")
        if _get(part, "template-name") or any(_get(each, "default-cell-style-name") for each in (part, *columns)):
            behind = Backdrop.COLOUR if behind == Backdrop.COLOUR else Backdrop.UNKNOWN
        return self._style(_get(part, "style-name")).get("paper", behind)

    def _fill(self, shape: Any) -> Backdrop:
        """That of a frame or shape. Through one without a fill shows whatever it floats over."""
        style = self._style(_get(shape, "style-name"))
        fill, colour, background, opacity, fading, transparency = (style.get(f"shape {key}", "") for key in _FILL)
        colour = (colour if fill == "solid" else fill or background).lower()
        if colour not in ("", "none", "transparent", "#ffffff"):
            return Backdrop.COLOUR
        if colour == "#ffffff" and opacity in ("", "100%") and transparency in ("", "0%") and not fading:
            return Backdrop.WHITE
        return Backdrop.COLOUR if self._page_paper == Backdrop.COLOUR else Backdrop.UNKNOWN

    def _rows(self, group: Any, tag: str, paper: str) -> str:
        rows = []
        for row in group:
            if _name(row) in _ROW_GROUPS:
                rows.append(self._rows(row, "th" if _name(row) == "table-header-rows" else tag, paper))
            elif _name(row) == "table-row":
                behind = self._paper(row, paper)
                cells = "".join(self._cell(cell, tag, behind) for cell in row.iterfind("{*}table-cell"))
                rows.append(self._repeated(f"<tr>{cells}</tr>", int(_get(row, "number-rows-repeated") or 1)))
        return "".join(rows)

    def _cell(self, cell: Any, tag: str, paper: str) -> str:
        rows, columns, times = (
            int(_get(cell, f"number-{name}") or 1) for name in ("rows-spanned", "columns-spanned", "columns-repeated")
        )
        content = self.inside(cell, {"paper": self._paper(cell, paper)})
        html = f'<{tag} rowspan="{rows}" colspan="{columns}">{content}</{tag}>'
        return self._repeated(html, times)

    def _repeated(self, html: str, times: int) -> str:
        self._copied += len(html) * max(times - 1, 0)
        check_copies(self._copied)
        return html * times

    def _frame(self, frame: Any, paper: str) -> str:
        """A frame may hold its content in several forms, the best first."""
        if not len(frame) or _name(frame[0]) == "text-box":
            return self.inside(frame, {"paper": paper})
        if _name(frame[0]) == "image":
            return markup.picture(frame.findtext("{*}title") or frame.findtext("{*}desc") or "")
        embedded = self._package.xml(f"{_get(frame[0], 'href').removeprefix('./').rstrip('/')}/content.xml")
        if _name(embedded) == "math":
            return escape(formulas.from_mathml(embedded))
        self.left_out.append(notes.EMBEDDED if embedded.find(".//{*}chart") is None else notes.CHARTS)
        return ""


class _Numbering:
    """The numbers of clauses, lists and headings."""

    def __init__(self, parts: tuple[Any, ...]) -> None:
        self._schemes = {
            "" if _name(scheme) == "outline-style" else _get(scheme, "name"): {
                int(_get(level, "level") or 1): level for level in scheme
            }
            for part in parts
            for scheme in part.iter("{*}list-style", "{*}outline-style")
        }
        self._counts: dict[Any, dict[int, int]] = {}
        """By level, for each outermost list: under its element, its id, and the name of its scheme."""

    def next(self, paragraph: Any, usual_scheme: str) -> str:
        """Counts the paragraph and gives its label. Only the first paragraph of an item has one."""
        item = paragraph.getparent()
        if _name(item) == "list-item" and next(item.iterchildren("{*}p", "{*}h")) is paragraph:
            lists = list(paragraph.iterancestors("{*}list"))
            scheme = next(filter(None, (_get(each, "style-name") for each in lists)), usual_scheme)
            depth, counts, start = len(lists), self._of(lists[-1], scheme), _get(item, "start-value")
        elif _name(paragraph) == "h" and _name(item) != "list-item" and _get(paragraph, "is-list-header") != "true":
            scheme, depth = "", int(_get(paragraph, "outline-level") or 1)
            counts, start = self._counts.setdefault(None, {}), _get(paragraph, "start-value")
        else:
            return ""
        levels = self._schemes.get(scheme, {})
        if (level := levels.get(depth)) is None:
            return ""
        counts[depth] = int(start or (counts[depth] + 1 if depth in counts else _get(level, "start-value") or 1))
        for below in [each for each in counts if each > depth]:
            del counts[below]
        if not _get(level, "num-format"):
            font = "".join(_get(each, "font-name") or _get(each, "font-family") for each in level)
            return marks.bullet(marks.symbols(_get(level, "bullet-char"), font)) or "-" * bool(scheme)
        shown = range(max(depth - int(_get(level, "display-levels") or 1), 0) + 1, depth + 1)
        numbers = (marks.numeral(counts.setdefault(n, 1), _get(levels.get(n, level), "num-format")) for n in shown)
        return _get(level, "num-prefix") + ".".join(numbers) + _get(level, "num-suffix")

    def _of(self, outermost: Any, scheme: str) -> dict[int, int]:
        if outermost not in self._counts:
            goes_on = _get(outermost, "continue-numbering") == "true"
            counts = self._counts.get(_get(outermost, "continue-list") or (scheme if goes_on else outermost), {})
            self._counts |= dict.fromkeys(filter(None, [scheme, _get(outermost, "id")]), counts) | {outermost: counts}
        return self._counts[outermost]


def _paper(*parts: Any) -> Backdrop:
    """A drawing behind the text may be a watermark, or may cover the page."""
    pages = (each for part in parts for each in part.iter("{*}page-layout-properties", "{*}drawing-page-properties"))
    if any(map(_is_filled, pages)):
        return Backdrop.COLOUR
    drawings = (each for part in parts for each in part.iter("{*}graphic-properties"))
    return Backdrop.UNKNOWN if any(_get(each, "run-through") == "background" for each in drawings) else Backdrop.WHITE


def _is_filled(properties: Any) -> bool:
    is_coloured = _get(properties, "background-color").lower() not in ("", "transparent", "#ffffff")
    has_picture = any(_get(each, "href") for each in properties)
    is_white = _get(properties, "fill") == "solid" and _get(properties, "fill-color").lower() == "#ffffff"
    return is_coloured or has_picture or not (is_white or _get(properties, "fill") in ("", "none"))


def _is_hidden(element: Any) -> bool:
    if _name(element) == "section":  # Only an editor can work out a condition, so it counts as met.
        return _get(element, "display") in ("none", "condition") and _get(element, "is-hidden") != "false"
    return _name(element) == "hidden-text" and _get(element, "is-hidden") != "false"


def _state(control: Any) -> str:
    label = _get(control, "label")
    if _name(control) in ("checkbox", "radio"):
        is_ticked = _get(control, "current-state") == "checked" or _get(control, "current-selected") == "true"
        return f"{marks.box(is_ticked)} {label}"
    chosen = [_get(option, "label") for option in control if _get(option, "current-selected") == "true"]
    return "" if _name(control) in ("hidden", "password") else _get(control, "current-value") or ", ".join(chosen)


def _name(named: Any) -> str:
    return str(etree.QName(named).localname)


def _get(element: Any, name: str) -> str:
    """An attribute by its local name. OpenDocument has a dozen namespaces, and those that we read do not clash."""
    return next((text for key, text in element.attrib.items() if key.endswith(f"}}{name}")), "")
