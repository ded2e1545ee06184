"""Markdown as plain text with styled spans. Telegram then has no markup to parse, and none to refuse."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

import pyromark

PHONE_COLUMNS = 40
"""A wider table in a fixed-width font would wrap on a phone."""

DEEPEST_INDENT = 6

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_STYLES = {"Strong": "bold", "Emphasis": "italic", "Strikethrough": "strikethrough"}
_LEAVES = {"Text", "Code", "Html", "InlineHtml", "SoftBreak", "HardBreak", "Rule", "TaskListMarker"}
_LINKABLE = re.compile(r"https?://([\w-]+\.)+[\w-]+(:[1-9][0-9]{0,3})?([/?#]\S{0,2000})?", re.IGNORECASE)
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}", re.ASCII)

Event = tuple[str, Any, int, int]
"""Its name (an end's begins with "/"), its value, and its range in the source's bytes."""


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
    page = _Page(markdown)
    return "".join(page.pieces), page.spans


def _events(markdown: str) -> Iterator[Event]:
    event: Any
    for event, place in pyromark.events_with_range(markdown, options=_OPTIONS):
        name, value = _named(event)
        if name in ("Start", "End"):
            tag, value = _named(value)
            name = tag if name == "Start" else f"/{tag}"
        yield name, value, place["start"], place["end"]


def _named(item: str | dict[str, Any]) -> tuple[str, Any]:
    return (item, None) if isinstance(item, str) else next(iter(item.items()))


class _Page:
    def __init__(self, markdown: str) -> None:
        self.pieces: list[str] = []
        self.spans: list[Span] = []
        self._source = markdown.encode()
        self._length = 0
        self._newlines = 0
        self._marker = ""
        self._styles: dict[str, _Style] = {}
        self._lists: list[int | None] = []
        self._links: list[tuple[str, int]] = []
        events = list(_events(markdown))
        self._add(_with_definitions(events, self._source) if "]:" in markdown else events)

    def _add(self, source: Iterable[Event]) -> None:
        events = iter(source)
        for name, value, start, _ in events:
            match name:
                case "Text":
                    self._write(value)
                case "Html" | "InlineHtml":
                    self._write(_BREAK.sub("\n", value))  # Anything else may well be text, as in List<String>.
                case "Code":
                    self._write(value, None if "text_link" in self._styles else "code")
                case "SoftBreak" | "HardBreak":
                    self._write("\n" + self._indent())
                case "Paragraph" | "/Paragraph" | "HtmlBlock" | "/HtmlBlock":
                    self._gap()
                case "Strikethrough" | "/Strikethrough" if self._source[start : start + 2] != b"~~":
                    self._write("~")  # It means "about".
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
                case "Link" | "Image":
                    self._open_link(value["dest_url"])
                case "/Link" | "/Image":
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
                case "TaskListMarker":
                    self._marker = self._marker.removesuffix("• ") + ("☑ " if value else "☐ ")
                case "Rule":
                    self._block("———")
                case "CodeBlock":
                    self._code(_named(value)[1] or "", "".join(event[1] for event in _until(events, "/CodeBlock")))
                case "Table":
                    self._table(_rows(_until(events, "/Table"), self._source))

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

    def _code(self, info: str, code: str) -> None:
        """What follows the opening fence is kept as a first line, unless it only names a language."""
        language = info if _LANGUAGE.fullmatch(info) and code.strip() else None
        self._block((code if language else f"{info}\n{code}").strip("\n"), "pre", language)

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
                self._add(cell)
                if number and not column:
                    self._close("bold")
            if not number:
                self._close("bold")
        self._gap()


def _until(events: Iterator[Event], end: str) -> Iterator[Event]:
    for event in events:
        if event[0] == end:
            return
        yield event


def _rows(events: Iterator[Event], source: bytes) -> list[list[list[Event]]]:
    """The events of each cell. Cells beyond the header's, which the parser leaves out, are kept as one."""
    rows: list[list[list[Event]]] = []
    read = 0
    for name, _, _, end in events:
        if name in ("TableHead", "TableRow"):
            rows.append([])
        elif name == "TableCell":
            rows[-1].append(list(_until(events, "/TableCell")))
            read = end
        elif surplus := source[read:end].decode().strip("| \t\r\n"):
            rows[-1].append([("Text", surplus, read, end)])
    return rows


def _grid(rows: list[list[list[Event]]]) -> str | None:
    """The table in columns, if it is narrow and nothing but emphasis is lost by that."""
    names = {event[0].lstrip("/") for row in rows for cell in row for event in cell}
    if not names <= {"Text", "Code", "Strong", "Emphasis"} or len({len(row) for row in rows}) > 1:
        return None
    texts = [["".join(event[1] or "" for event in cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > PHONE_COLUMNS:
        return None
    texts.insert(1, ["-" * width for width in widths])
    padded = ([text + " " * (width - _width(text)) for text, width in zip(row, widths, strict=True)] for row in texts)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _with_definitions(events: list[Event], source: bytes) -> Iterator[Event]:
    """Keep a line such as "[1]: https://example.com" that no link uses. The parser has no event for it."""
    used = {event[1]["dest_url"] for event in events if event[0] in ("Link", "Image")}
    read = depth = 0
    for event in (*events, ("Paragraph", None, len(source), len(source))):
        name, _, start, end = event
        if not depth:
            lines = [line.strip() for line in source[read:start].decode().splitlines()]
            if unused := [line for line in lines if line and used.isdisjoint(line.split())]:
                yield from (("Paragraph", None, 0, 0), ("Text", "\n".join(unused), read, start))
            read = end
        depth += -1 if name[0] == "/" else name not in _LEAVES
        yield event
