"""Tables as Markdown's pipe tables: writing them, and cutting those in a text so that each piece has the header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.documents import cutting
from engine.documents.cutting import PASSAGE_BYTES, size
from engine.documents.tables.grid import Cell, Table
from engine.documents.tables.header import Kind
from engine.documents.tables.lines import LONGEST_LABEL, columns_of
from engine.documents.tables.parts import Part, pair, parts_of

_RULE = re.compile(r"[ \t>]*+(?=.*\|)\|?[ \t]*+:?-++:?[ \t]*+(\|[ \t]*+:?-++:?[ \t]*+)*+\|?")
_BORDER = re.compile(r"(?<!\\)\|")
_BOLD = re.compile(r"\*\*[^*]+\*\*")
_BREAK = re.compile(r"(?<=[^\s.,;:!?-])[ \t]*\n\s*")
_LONGEST_TITLE = 300


class _Block(NamedTuple):
    title: str
    labels: list[str]
    rows: list[list[str]]


def written(table: Table) -> str:
    """The table as text, under its title."""
    return "\n\n".join(part_written(part, table.title) for part in parts_of(table)) or table.title


def part_written(part: Part, title: str = "") -> str:
    return "\n\n".join(each if isinstance(each, str) else _text(each) for each in _blocks(part, title))


def parsed(lines: Sequence[str]) -> Table:
    """From a pipe table's lines, of which the second is the rule."""
    return Table.placed([_cells(line) for line in (lines[0], *lines[2:])], 1)


def pieces(text: str) -> Iterator[str]:
    """Pieces that fit a passage. A table stays whole if it can, and otherwise each piece has its title and header."""
    lines = text.split("\n") if "|" in text else [text]
    start = 0
    for at, line in enumerate(lines):
        if at <= start or not _RULE.fullmatch(line) or "|" not in lines[at - 1]:
            continue
        end = at + 1
        while end < len(lines) and "|" in lines[end]:
            end += 1
        top = _top(lines, start, at - 1)
        if top > start:
            yield from cutting.pieces("\n".join(lines[start:top]) + "\n")
        if size(whole := "\n".join(lines[top:end]) + "\n") <= PASSAGE_BYTES:
            yield whole
        else:
            yield from _table_pieces(parsed(lines[at - 1 : end]), " ".join(lines[top : at - 1]).strip())
            while end < len(lines) and not lines[end]:
                end += 1
        start = end
    yield from cutting.pieces("\n".join(lines[start:]))


def _top(lines: Sequence[str], start: int, header: int) -> int:
    """A table's title is the line right above it, or a short paragraph that announces it."""
    for at in range(header - 1, max(header - 3, start - 1), -1):
        if line := lines[at].strip():
            is_title = at == header - 1 or line.endswith((":", "**"))
            return at if is_title and len(line) <= _LONGEST_TITLE else header
    return header


def _cells(line: str) -> list[Cell]:
    texts = [text.strip().replace(r"\|", "|") for text in _BORDER.split(line.lstrip(" \t>").removeprefix("|"))]
    return [Cell(text, bold=bool(_BOLD.fullmatch(text))) for text in texts]


def _table_pieces(table: Table, title: str) -> Iterator[str]:
    for part in parts_of(table):
        for block in _blocks(part, title):
            if isinstance(block, str):
                yield from cutting.pieces(f"{block}\n\n")
            else:
                yield from (f"{_text(piece)}\n\n" for piece in _cut(block))


def _blocks(part: Part, title: str) -> Iterator[str | _Block]:
    above = " ".join(" ".join(dict.fromkeys((title, *part.above))).split())
    if len(above) > _LONGEST_TITLE // 2 or not (part.groups or part.labels):
        yield from filter(None, (title, *part.above))
        above = ""
    lines = part.lines
    used = sorted(columns_of((*part.header, *lines)))
    labels = [part.labels[at] for at in used] if part.labels else [""] * len(used)
    first = lines[0] if lines and part.kind is Kind.GRID else None
    if first and all(len(cell.text) <= LONGEST_LABEL for cell in first.filled):
        labels = [first.cells[at].text for at in used]
    else:
        first = None
    if part.labels and not lines:
        yield _Block(above, labels, [])
    for group in part.groups:
        name = " > ".join(filter(None, (above, " ".join(group.name.split()))))
        rows = [[line.cells[at].text for at in used] for line in group.lines if line is not first]
        if part.kind is Kind.PAIRS and len(used) == 2:
            cut = (pair(key, piece) for key, value in rows for piece in _filling(key, value))
            yield "\n".join(filter(None, (name, *cut)))
        else:
            yield _Block(name, labels, rows)
    if part.remarks:
        yield "\n".join(part.remarks)


def _filling(key: str, value: str) -> list[str]:
    return list(cutting.filling(_one_line(value), max(PASSAGE_BYTES - size(key) - 4, PASSAGE_BYTES // 2))) or [""]


def _cut(block: _Block) -> Iterator[_Block]:
    if any(len(label) > 2 * LONGEST_LABEL for label in block.labels):  # It is too long to be repeated.
        block = _Block(block.title, [""] * len(block.labels), [block.labels, *block.rows])
    room = PASSAGE_BYTES - size(_text(block._replace(rows=[]))) - 2
    sizes = [size(_line(row)) + 1 for row in block.rows]
    even = min(room, sum(sizes) // (sum(sizes) // max(room, 1) + 1) * 5 // 4 + 1)  # Leaves no scrap at the end.
    gathered: list[list[str]] = []
    used = 0
    for row, needed in zip(block.rows, sizes, strict=True):
        if gathered and used + needed > even:
            yield block._replace(rows=gathered)
            gathered, used = [], 0
        if needed <= room:
            gathered.append(row)
            used += needed
            continue
        filled = [(label, text) for label, text in zip(block.labels, row, strict=True) if text]
        for cells in cutting.cut_row(filled, PASSAGE_BYTES - size(block.title) - 10):
            yield _Block(block.title, [label for label, _ in cells], [[text for _, text in cells]])
    if gathered or not block.rows:
        yield block._replace(rows=gathered)


def _text(block: _Block) -> str:
    lines = (_line(block.labels), _line(["---"] * len(block.labels)), *map(_line, block.rows))
    return "\n".join((block.title, *lines) if block.title else lines)


def _line(texts: Iterable[str]) -> str:
    return "| " + " | ".join(_one_line(text).replace("|", r"\|") for text in texts) + " |"


def _one_line(text: str) -> str:
    return " ".join((_BREAK.sub("; ", text) if "\n" in text else text).split())
