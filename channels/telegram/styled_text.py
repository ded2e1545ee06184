"""Markdown as plain text with styled spans. Telegram then has no markup to parse, and none to refuse."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from unicodedata import east_asian_width

from channels.markdown import Event, parse, until

PHONE_COLUMNS = 40
"""A wider table in a fixed-width font would wrap on a phone."""

DEEPEST_INDENT = 6

_STYLES = {"Strong": "bold", "Emphasis": "italic", "Strikethrough": "strikethrough"}
_LINKABLE = re.compile(r"https?://([\w-]+\.)+[\w-]+(:[1-9][0-9]{0,3})?([/?#]\S{0,2000})?", re.IGNORECASE)


@dataclass(slots=True)
class Span:
    type: str
    start: int
    end: int
    detail: str | None = None
    """A link's URL, or a code block's language."""


@dataclass(slots=True)
class _Style:
    detail: str | None
    depth: int = 0
    span: Span | None = None


def styled(markdown: str) -> tuple[str, list[Span]]:
    """Spans count code points, come in the order of their starts, and nest as Telegram allows."""
    page = _Page()
    page.add(parse(markdown))
    return "".join(page.pieces), page.spans


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.spans: list[Span] = []
        self._length = 0
        self._newlines = 0
        self._marker = ""
        self._styles: dict[str, _Style] = {}
        self._lists: list[int | None] = []
        self._links: list[tuple[str, int]] = []

    def add(self, source: Iterable[Event]) -> None:
        events = iter(source)
        for name, value in events:
            match name:
                case "Text":
                    self._write(value)
                case "Code":
                    self._write(value, None if "text_link" in self._styles else "code")
                case "Break":
                    self._write("\n" + self._indent())
                case "Paragraph" | "/Paragraph":
                    self._gap()
                case "Strong" | "Emphasis" | "Strikethrough":
                    self._open(_STYLES[name])
                case "/Strong" | "/Emphasis" | "/Strikethrough":
                    self._close(_STYLES[name[1:]])
                case "Heading" | "BlockQuote":
                    self._gap()
                    self._open("bold" if name == "Heading" else "blockquote")
                case "/Heading" | "/BlockQuote":
                    self._close("bold" if name == "/Heading" else "blockquote")
                    self._gap()
                case "Link":
                    self._open_link(value.url)
                case "/Link":
                    self._close_link()
                case "List":
                    self._gap()
                    self._lists.append(value)
                case "/List":
                    self._lists.pop()
                    self._gap()
                case "Item":
                    self._item()
                case "/Item":
                    self._end_marker()
                case "Task":
                    self._marker = self._marker.removesuffix("• ") + ("☑ " if value else "☐ ")
                case "Rule":
                    self._block("———")
                case "CodeBlock":
                    self._code(value, "".join(event.value for event in until(events, "/CodeBlock")))
                case "Table":
                    self._table(_rows(until(events, "/Table")))

    def _write(self, text: str, fixed: str | None = None, language: str | None = None) -> None:
        """`fixed` is "code" or "pre", which no style but a quotation may hold."""
        if not text:
            return
        if self._newlines and self.pieces:
            last = self.pieces[-1]
            self._put("\n" * (self._newlines - len(last) + len(last.rstrip("\n"))))
        self._newlines = 0
        quoted = self._length
        self._put(self._marker)
        self._marker, start = "", self._length
        self._put(text)
        for kind, style in self._styles.items():
            if fixed and kind != "blockquote":
                style.span = None
            elif style.span:
                style.span.end = self._length
            else:
                style.span = Span(kind, quoted if kind == "blockquote" else start, self._length, style.detail)
                self.spans.append(style.span)
        if fixed:
            self.spans.append(Span(fixed, start, self._length, language))

    def _put(self, text: str) -> None:
        if text:
            self.pieces.append(text)
            self._length += len(text)

    def _gap(self) -> None:
        self._newlines = max(self._newlines, 1 if self._lists else 2)
        self._marker = self._marker.rstrip(" ") + " " if self._marker.strip() else self._indent()

    def _indent(self) -> str:
        return "   " * min(len(self._lists), DEEPEST_INDENT)

    def _block(self, text: str, fixed: str | None = None, language: str | None = None) -> None:
        self._end_marker()
        self._gap()
        self._marker = ""
        self._write(text, fixed, language)
        self._gap()

    def _code(self, language: str, code: str) -> None:
        """A lone word after the fence is no language, but all that there is to read."""
        if code.strip():
            self._block(code.strip("\n"), "pre", language or None)
        else:
            self._block(language, "pre")

    def _item(self) -> None:
        self._end_marker()
        self._gap()
        number = self._lists[-1]
        self._marker = self._indent()[3:] + ("• " if number is None else f"{number}. ")
        self._lists[-1] = None if number is None else number + 1

    def _end_marker(self) -> None:
        """An item that begins with no text of its own keeps its bullet or number, as the answer "42." must."""
        marker, self._marker = self._marker.rstrip(), ""
        self._write(marker)

    def _open(self, kind: str, detail: str | None = None) -> None:
        self._styles.setdefault(kind, _Style(detail)).depth += 1

    def _close(self, kind: str) -> None:
        self._styles[kind].depth -= 1
        if not self._styles[kind].depth:
            del self._styles[kind]

    def _open_link(self, url: str) -> None:
        self._links.append((url, len(self.pieces)))
        if _LINKABLE.fullmatch(url):
            self._open("text_link", url)

    def _close_link(self) -> None:
        """A target that Telegram would refuse or drop, or that would mention someone, is written out."""
        url, first = self._links.pop()
        label = "".join(self.pieces[first : first + 50]).strip()
        if not label:
            self._write(url)
        if _LINKABLE.fullmatch(url):
            self._close("text_link")
        elif label and (target := re.sub("^(mailto|tel):", "", url)) not in label:
            self._write(f" ({target})")

    def _table(self, rows: list[list[list[Event]]]) -> None:
        if grid := _grid(rows):
            self._block(grid, "pre")
            return
        for number, row in enumerate(rows):
            self._gap()
            self._open("bold")
            for column, cell in enumerate(row):
                self._write(" | " if column else "")
                self.add(cell)
                if number and not column:
                    self._close("bold")
            if not number:
                self._close("bold")
        self._gap()


def _rows(events: Iterator[Event]) -> list[list[list[Event]]]:
    """The events of each cell."""
    rows: list[list[list[Event]]] = []
    for event in events:
        if event.name == "TableRow":
            rows.append([])
        elif event.name == "TableCell":
            rows[-1].append(list(until(events, "/TableCell")))
    return rows


def _grid(rows: list[list[list[Event]]]) -> str | None:
    """The table in columns, if it is narrow and nothing but emphasis is lost by that."""
    names = {event.name.lstrip("/") for row in rows for cell in row for event in cell}
    if not names <= {"Text", "Code", "Strong", "Emphasis"} or len({len(row) for row in rows}) > 1:
        return None
    texts = [["".join(event.value or "" for event in cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > PHONE_COLUMNS:
        return None
    texts.insert(1, ["-" * width for width in widths])
    padded = ([text + " " * (width - _width(text)) for text, width in zip(row, widths, strict=True)] for row in texts)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
