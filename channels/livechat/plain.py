"""Markdown as plain text, since LiveChat shows a message's characters as they are."""

from typing import Any

from channels.markdown import parse
from channels.splitting import split

MOST_BYTES = 16_000
WIDEST_MARGIN = 8


def render(markdown: str) -> list[str]:
    page = _Page()
    for name, value in parse(markdown):
        if name.startswith("/"):
            page.end(name[1:])
        else:
            page.start(name, value)
    return split("".join(page.pieces), MOST_BYTES, lambda part: len(part.encode()))


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._newlines = 0
        """How many line breaks must come before the next text."""
        self._margins: list[str] = []
        """What each open quote and list item puts before its next line."""
        self._numbers: list[int | None] = []
        self._links: list[tuple[int, str]] = []
        self._cells = 0

    def start(self, tag: str, value: Any) -> None:
        match tag:
            case "Text" | "Code":
                self.write(value)
            case "Break":
                self.write("\n")
            case "Task":
                self.write("☑ " if value else "☐ ")
            case "Rule":
                self.write("———")
                self.end("Paragraph")
            case "List":
                self._numbers.append(value)
            case "Item":
                number = self._numbers[-1]
                self._numbers[-1] = None if number is None else number + 1
                self._margins.append("• " if number is None else f"{number}. ")
            case "BlockQuote":
                self._margins.append("> ")
            case "TableRow":
                self._cells = 0
            case "TableCell":
                self.write(" | " if self._cells else "")
                self._cells += 1
            case "Link":
                self._links.append((len(self.pieces), value.url))
            case "Strikethrough":
                self.write("~")  # Without a mark, a struck price would read as valid.
        if tag in ("Item", "BlockQuote", "Paragraph", "Heading", "CodeBlock", "TableRow"):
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
            case "Link":
                start, address = self._links.pop()
                label = "".join(self.pieces[start:]).strip()
                if address and not label.endswith(address.removeprefix("mailto:").removeprefix("tel:")):
                    self.write(f" ({address})" if label else address)
            case "Strikethrough":
                self.write("~")
        if tag in ("List", "BlockQuote", "Paragraph", "Heading", "CodeBlock", "Table"):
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
