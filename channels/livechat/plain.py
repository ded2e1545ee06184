"""Markdown as plain text, since LiveChat shows a message's characters as they are."""

import re
from typing import Any

import pyromark

from channels.splitting import split

MOST_BYTES = 16_000
WIDEST_MARGIN = 8

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_NO_DEFINITION = "]\ufdd0:"
"""A parser drops a line such as "[Note]: urgent". With a noncharacter in it, it stays text."""


def render(markdown: str) -> list[str]:
    page = _Page()
    event: Any
    for event in pyromark.events(markdown.replace("]:", _NO_DEFINITION), options=_OPTIONS):
        name, value = _named(event)
        if name == "Start":
            page.start(*_named(value))
        elif name == "End":
            page.end(_named(value)[0])
        elif name == "Rule":
            page.write("———")
            page.end("Paragraph")
        else:
            page.write("\n" if value is None or (name == "InlineHtml" and _BREAK.fullmatch(value)) else value)
    return split("".join(page.pieces).replace(_NO_DEFINITION, "]:"), MOST_BYTES, lambda part: len(part.encode()))


def _named(item: str | dict[str, Any]) -> tuple[str, Any]:
    return (item, None) if isinstance(item, str) else next(iter(item.items()))


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._newlines = 0
        """Owed before the next text."""
        self._margins: list[str] = []
        """What each open quote and list item puts before its next line."""
        self._numbers: list[int | None] = []
        self._links: list[tuple[int, str]] = []
        self._cells = 0

    def start(self, tag: str, value: Any) -> None:
        match tag:
            case "List":
                self._numbers.append(value)
            case "Item":
                number = self._numbers[-1]
                self._numbers[-1] = None if number is None else number + 1
                self._margins.append("• " if number is None else f"{number}. ")
            case "BlockQuote":
                self._margins.append("> ")
            case "TableHead" | "TableRow":
                self._cells = 0
            case "TableCell":
                self.write(" | " if self._cells else "")
                self._cells += 1
            case "Link" | "Image":
                self._links.append((len(self.pieces), value["dest_url"]))
            case "Strikethrough":
                self.write("~")  # Without a mark, a struck price would read as valid.
        if tag in ("Item", "BlockQuote", "Paragraph", "Heading", "CodeBlock", "HtmlBlock", "TableHead", "TableRow"):
            self._newlines = max(self._newlines, 1)

    def end(self, tag: str) -> None:
        match tag:
            case "Item":
                if self._margins[-1].strip():
                    self._begin_line()  # It has nothing but its number, as in the answer "42."
                self._margins.pop()
            case "BlockQuote":
                self._margins.pop()
            case "List":
                self._numbers.pop()
            case "Link" | "Image":
                start, address = self._links.pop()
                label = "".join(self.pieces[start:]).strip()
                if address and not label.endswith(address.removeprefix("mailto:").removeprefix("tel:")):
                    self.write(f" ({address})" if label else address)
            case "Strikethrough":
                self.write("~")
        if tag in ("List", "BlockQuote", "Paragraph", "Heading", "CodeBlock", "HtmlBlock", "Table"):
            self._newlines = 1 if self._margins else 2

    def write(self, text: str) -> None:
        for place, line in enumerate(text.split("\n")):
            self._newlines += bool(place)
            if line:
                if self._newlines:
                    self._begin_line()
                self.pieces.append(line)

    def _begin_line(self) -> None:
        margins = self._margins[-WIDEST_MARGIN:]
        self.pieces.append("\n" * self._newlines + "".join(margins))
        self._margins[-WIDEST_MARGIN:] = [margin if margin == "> " else " " * len(margin) for margin in margins]
        self._newlines = 0
