"""markdownify, with our own tables, list numbers and raised text."""

import re
from typing import Any

from markdownify import MarkdownConverter, chomp  # type: ignore[attr-defined]

from engine.documents.document import check_copies
from engine.documents.formats import marks
from engine.documents.tables import pipes
from engine.documents.tables.grid import Cell, Table

_Tags = set[str]

_CELLS = {"td", "th"}


class Converter(MarkdownConverter):
    def __init__(self) -> None:
        plain: dict[str, Any] = {"escape_underscores": False, "escape_asterisks": False}
        super().__init__(heading_style="ATX", bullets="-", wrap=True, **plain)
        self._cells: dict[int, Cell] = {}
        """By the `id` of their elements, from when a cell is converted until its table is."""
        self._captions: dict[int, str] = {}
        self._written = 0

    def convert_sup(self, el: Any, text: str, parent_tags: _Tags) -> str:
        before, after, text = chomp(text)
        mark = marks.raised if el.name == "sup" else marks.lowered
        following = _text(el.next_sibling)[:1]
        is_apart = after or (following.isdigit() and text[-1:].isdigit())
        return f"{before}{mark(text, _text(el.previous_element))}{' ' if is_apart else ''}"

    convert_sub = convert_sup

    def convert_del(self, el: Any, text: str, parent_tags: _Tags) -> str:
        before, after, inner = chomp(text.strip("\n"))
        if "\n" in inner:
            return re.sub(r"(?m)^([ #-]*)(\S.*?) *$", lambda line: line[1] + marks.struck(line[2]), text)
        return f"{before}{marks.struck(inner)}{after}" if inner and "del" not in parent_tags else text

    def convert_b(self, el: Any, text: str, parent_tags: _Tags) -> str:
        """Emphasis is left out of a cell, a heading and the middle of a word, where its signs only get in the way."""
        around = _text(el.previous_sibling)[-1:] + _text(el.next_sibling)[:1]
        before, after, inner = chomp(text)
        if parent_tags & {"_inline", "_noformat", "sup", "sub", "del"} or re.search(r"\w", around) or not inner:
            return text
        sign = "**" if el.name in ("b", "strong") else "*"
        return f"{before}{sign}{inner}{sign}{after}"

    convert_strong = convert_em = convert_i = convert_b

    def convert_hN(self, n: int, el: Any, text: str, parent_tags: _Tags) -> str:
        """A heading is parsed again as Markdown, which would take "<size>" for a tag."""
        text = re.sub(r"(`[^`]*`)|<", lambda found: found[1] or r"\<", text) if "_inline" not in parent_tags else text
        return str(super().convert_hN(n, el, text, parent_tags))  # type: ignore[misc]

    def convert_br(self, el: Any, text: str, parent_tags: _Tags) -> str:
        return f" {text}" if "_inline" in parent_tags and not parent_tags & _CELLS else f"\n{text}"

    def convert_p(self, el: Any, text: str, parent_tags: _Tags) -> str:
        around = " " if "_inline" in parent_tags and not parent_tags & _CELLS else "\n\n"
        return f"{around}{text.strip()}{around}" if text.strip() else ""

    convert_div = convert_p

    def convert_li(self, el: Any, text: str, parent_tags: _Tags) -> str:
        label = el.get("data-label", "-")
        lines = text.strip().replace("\n", "\n" + " " * (len(label) + 1))
        return f"{label} {lines}\n" if lines else "\n"

    def convert_td(self, el: Any, text: str, parent_tags: _Tags) -> str:
        # A row span of 0 reaches to the end of its group of rows, and none reaches further.
        rows = _number(el.get("rowspan"), 1) or 2**16
        rows = min(rows, int(el.parent.get("data-rows-left", 1)))
        whole = "".join(el.get_text().split())
        is_bold = bool(whole) and whole == "".join("".join(each.get_text() for each in _bold(el)).split())
        columns = _number(el.get("colspan"), 1) or 1
        self._cells[id(el)] = Cell(_lines(text), None, rows, columns, el.name == "th", is_bold)
        return ""

    convert_th = convert_td

    def convert_tr(self, el: Any, text: str, parent_tags: _Tags) -> str:
        return text

    def convert_caption(self, el: Any, text: str, parent_tags: _Tags) -> str:
        self._captions[id(el.parent)] = " ".join(text.split())
        return ""

    def convert_table(self, el: Any, text: str, parent_tags: _Tags) -> str:
        """`text` is what stands in the table but in none of its cells. A browser shows that above it."""
        lines = el.find_all("tr", recursive=False)
        rows = [[self._cells.pop(id(cell)) for cell in line.children if id(cell) in self._cells] for line in lines]
        table = Table.flowing(rows, int(el["data-header-rows"]) or None, self._captions.pop(id(el), ""))
        self._written += sum(len(cell.text) + 3 for row in table.rows for cell in row)
        check_copies(self._written)
        if "_inline" in parent_tags:
            inner = "; ".join(" / ".join(cell.text or "–" for cell in row) for row in table.rows)
            return f" {text} {table.title} ({inner}) "
        return f"\n\n{text.strip()}\n\n{pipes.written(table)}\n\n"


def _lines(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _bold(cell: Any) -> list[Any]:
    return [each for each in cell.descendants if each.name in ("b", "strong")]


def _text(node: Any) -> str:
    return "" if node is None or node.name in ("br", "p", "div") else str(node.get_text())


def _number(text: str | None, usual: int) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", text or "")
    return int(digits[1]) if digits else usual
