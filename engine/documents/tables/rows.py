"""Sheets as passages: a row is a question with its answer, or each value beside the label of its column."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from engine.base.text import storable
from engine.documents import cutting
from engine.documents.jobs import Column, Passage
from engine.documents.tables import columns, header, packing, pipes, vocabulary
from engine.documents.tables.grid import Cell, Table
from engine.documents.tables.lines import Line
from engine.documents.tables.parts import Part, pair, parts_of

_LINK = re.compile(r"(https?://[^\s<>]{1,2000})|\[[^\]]*\]\((https?://[^\s<>]{1,2000})\)")
_MARKUP = re.compile(r"~~[^~]*~~|\[([^\[\]]*)\]\([^()\s]*\)")
_LONGEST_TITLE = 200
_SAMPLE = 200
_MOST_COLUMNS = 500
"""A wider table is read, but not kept with its types."""


@dataclass
class Rows:
    """What one table of a sheet gives."""

    name: str
    """Its sheet and its title, as far as they tell it from the file's other tables."""
    sections: list[Passage]
    typed: list[range] = field(default_factory=list)
    """For each row that is kept with its types, its places in `sections`. Another section follows the last."""
    columns: list[Column] = field(default_factory=list)
    packs: list[bytes] = field(default_factory=list)
    """One for each column."""
    ambiguous: list[str] = field(default_factory=list)
    """For each column that has any, a value that can be read in two ways."""
    day_numbers: list[str] = field(default_factory=list)
    """The columns whose dates seem to stand as numbers."""


def read(sheets: Sequence[Table]) -> tuple[str, list[Rows]]:
    """The file's title, and its tables. The title of an only table is that of the file."""
    found = [(sheet, parts) for sheet in sheets if (parts := parts_of(sheet))]
    has_several = len({sheet.title for sheet, _ in found}) > 1
    is_only = sum(len(parts) for _, parts in found) == 1
    file_title, tables = "", []
    for sheet, parts in found:
        for part in parts:
            title = " ".join(part.above)
            if len(title) <= _LONGEST_TITLE and part.groups:
                part.above = []
                file_title, title = (title, "") if is_only else ("", title)
            else:
                title = ""
            tables.append(_rows(part, _path(sheet.title if has_several else "", title)))
    return file_title, tables


def notes(tables: Sequence[Rows]) -> Iterator[str]:
    if examples := ", ".join([example for table in tables for example in table.ambiguous][:5]):
        yield f"Some values can be read in two ways, and are not compared: {examples}."
        yield "Write numbers as 1299 or 1299.00, and dates as 2027-03-04."
    if names := ", ".join([name for table in tables for name in table.day_numbers][:5]):
        yield f"Plain numbers stand under {names}. If they are dates, format them as dates."


def _rows(part: Part, name: str) -> Rows:
    is_faq = header.is_of_questions(part.labels)
    if not part.labels or not (part.groups or is_faq):
        return Rows(name, [Passage(name, pipes.part_written(part))])
    lines = part.lines
    kept = [] if is_faq else [line for line in lines if not vocabulary.TOTAL.fullmatch(line.filled[0].text)]
    rows = Rows(name, [Passage(name, "\n".join(part.above))])
    typed = {line.number for line in kept} if len(part.labels) <= _MOST_COLUMNS else set()
    if typed:
        _add_columns(rows, part, kept)
    question, answer, link = (
        next((at for at, label in enumerate(part.labels) if pattern.fullmatch(label)), None)
        for pattern in (vocabulary.QUESTION, vocabulary.ANSWER, vocabulary.LINK)
    )
    for group in part.groups:
        heading = _path(name, group.name)
        for line in group.lines:
            start = len(rows.sections)
            rows.sections += _passages(line, part.labels, heading, question, answer, link)
            if line.number in typed:
                rows.typed.append(range(start, len(rows.sections)))
    rows.sections.append(Passage(name, "\n".join(part.remarks)))
    return rows


def _passages(
    line: Line, labels: Sequence[str], heading: str, question: int | None, answer: int | None, link: int | None
) -> Iterator[Passage]:
    texts = {at: cell.text for at, cell in enumerate(line.cells) if cell.text}
    url = None
    if link in texts and len(texts) > 1 and (found := _LINK.fullmatch(texts[link])):
        url = found[1] or found[2]
        if found[1]:
            del texts[link]
    if question in texts and answer in texts:
        asked, answered = texts.pop(question), texts.pop(answer)
        more = (pair(labels[at], text) for at, text in texts.items())
        yield Passage(_path(heading, asked), "\n".join((asked, answered, *more)), url)
        return
    for cells in cutting.cut_row([(labels[at], text) for at, text in texts.items()]):
        yield Passage(heading, "\n".join(dict.fromkeys(pair(label, text) for label, text in cells)), url)


def _add_columns(rows: Rows, part: Part, lines: Sequence[Line]) -> None:
    by_column: list[tuple[str, Sequence[Cell]]] = [
        (label, [_bare(cell) if "~~" in cell.text or "](" in cell.text else cell for cell in cells])
        for label, cells in zip(part.labels, zip(*(line.cells for line in lines), strict=True), strict=True)
        if any(cell.text for cell in cells)
    ]
    if any(group.name for group in part.groups):
        names = {line.number: Cell(group.name) for group in part.groups for line in group.lines}
        by_column.append(("Section", [names[line.number] for line in lines]))
    mark = columns.decimal_mark(cell for line in lines[:_SAMPLE] for cell in line.filled)
    seen: Counter[str] = Counter()
    for place, (label, cells) in enumerate(by_column, 1):
        name = storable(label)[:_LONGEST_TITLE] or f"Column {place}"
        seen[key := columns.folded(name)] += 1
        column, values = columns.typed(name if seen[key] == 1 else f"{name} #{seen[key]}", cells, mark)
        rows.columns.append(column)
        if column.unclear and (text := columns.first_ambiguous(cells, values)):
            rows.ambiguous.append(f'"{text}" under {name}')
        if columns.are_day_numbers(column, values):
            rows.day_numbers.append(name)
        rows.packs.append(packing.column([columns.folded(storable(cell.text)) for cell in cells], values))


def _bare(cell: Cell) -> Cell:
    """Without what is struck out, and without its links' addresses."""
    return Cell(_MARKUP.sub(r"\1", cell.text).strip(), cell.value)


def _path(*names: str) -> str:
    return " > ".join(dict.fromkeys(filter(None, names)))
