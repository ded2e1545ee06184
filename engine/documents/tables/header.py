"""Finding a table's header: by what the file says, or else by how a row differs from those below it."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from engine.documents.tables import vocabulary
from engine.documents.tables.grid import Cell
from engine.documents.tables.lines import (
    CODE,
    LONGEST_LABEL,
    NO_VALUE,
    NUMBER,
    WORDS,
    Line,
    columns_of,
    shape,
    usual_shapes,
)

_MOST_ABOVE = 20
_MOST_ROWS = 4
_YEAR = re.compile(r"(19|20)\d\d")
_WORD = re.compile(r"[^\W\d_]+")


class Kind(Enum):
    LABELLED = auto()
    PAIRS = auto()
    """Each row is a key and its value."""
    GRID = auto()
    """The first row may be a header, or may be data."""


class Header(NamedTuple):
    kind: Kind
    begins: int
    """The lines before it are the table's title."""
    ends: int
    """The first line of the body."""
    labels: list[str]
    """One for each column, if the table is labelled."""


def find(lines: Sequence[Line]) -> Header:
    """The header among a table's first lines."""
    for at, line in enumerate(lines[:_MOST_ABOVE]):
        if not line.is_lone and (line.is_marked or is_of_questions(line.texts)):
            if line.is_marked and any(not above.is_lone and not above.could_be_labels for above in lines[2:at]):
                break
            return _around(lines, at)
    at = _first_full(lines)
    first, below = lines[at], lines[at + 1 :]
    if len(first.filled) == 2 and first.filled[0].text.endswith(("?", "？")):
        labels = ["Question" if cell is first.filled[0] else cell.text and "Answer" for cell in first.cells]
        return Header(Kind.LABELLED, at, at, labels)
    if _are_pairs(lines[at:]):
        return Header(Kind.PAIRS, at, at, [])
    header = _around(lines, at)
    if heads(first, lines[header.ends :]) or (header.ends - header.begins > 1 and first.could_be_labels):
        return header
    if at and not lines[at - 1].is_lone and lines[at - 1].could_be_labels and heads(lines[at - 1], lines[at:]):
        return _around(lines, at - 1)  # It names only some of the columns.
    is_narrow = len(columns_of(lines[at:])) == 2
    return Header(Kind.PAIRS if is_narrow and below and _is_data(first, below) else Kind.GRID, at, at, [])


def heads(line: Line, below: Sequence[Line]) -> bool:
    """Whether an unmarked line is surely the header of those below it."""
    body = [each for each in below if not each.is_lone] or below
    if not body or any(len(cell.text) > LONGEST_LABEL for cell in line.filled):
        return False
    if (line.is_bold and not body[0].is_bold and not line.is_lone) or has_empty_corner(line, body):
        return True
    if line.is_lone:
        return False
    shapes, known = usual_shapes(body), fields(line)
    years = [int(cell.text) for cell in line.filled if _YEAR.fullmatch(cell.text)]
    are_years = known > 0 if len(years) == 1 else all(abs(a - b) == 1 for a, b in pairwise(years))
    unlike = alike = 0
    for place in line.columns:
        cell, column = line.cells[place], [each.cells[place].text for each in body if each.cells[place].text]
        own, usual = shape(cell), shapes.get(place)
        if are_years and _YEAR.fullmatch(cell.text) and not all(map(_YEAR.fullmatch, column)):
            unlike += 1
        elif cell.text in column or (own == usual != WORDS):
            alike += 1
        else:
            unlike += _labels_such(own, usual) or (own == WORDS and _stands_out(cell.text, column))
    if alike:
        return unlike >= 2 * alike and known > 0
    return unlike > 0 or (line.could_be_labels and known > len(line.filled) / 2)


def has_empty_corner(line: Line, body: Sequence[Line]) -> bool:
    """A matrix has labels along its top and its left side, and none where they meet."""
    used = columns_of(body)
    corner = min(used)
    return line.columns == used - {corner} and all(each.cells[corner].text for each in body)


def fields(line: Line) -> int:
    """How many of its cells are called as columns often are."""
    return sum(map(_is_field, line.filled))


def is_of_questions(labels: Sequence[str]) -> bool:
    return any(map(vocabulary.QUESTION.fullmatch, labels)) and any(map(vocabulary.ANSWER.fullmatch, labels))


def is_of_units(line: Line) -> bool:
    units = [cell for cell in line.filled if not vocabulary.UNITS_ROW.fullmatch(cell.text)]
    return bool(units) and all(vocabulary.UNIT.fullmatch(cell.text) for cell in units)


def _is_field(cell: Cell) -> bool:
    words = _WORD.findall(cell.text[:LONGEST_LABEL])
    return 0 < len(words) <= 2 and bool(vocabulary.FIELD.fullmatch(words[-1]))


def _labels_such(own: str, usual: str | None) -> bool:
    """Whether a cell of one shape, above values of another, is their label: `Price`, `Zone 1` or `3 days` above 12."""
    if usual in (None, WORDS) or own in (NO_VALUE, NUMBER):
        return False
    return own == WORDS or (usual != CODE and own == CODE) or usual == NUMBER


def _stands_out(text: str, column: Sequence[str]) -> bool:
    """It is far shorter than all below it, or they repeat a few values of which it is none."""
    if len(column) >= 3 and min(map(len, column)) > max(3 * len(text), 30):
        return True
    return len(column) >= 6 and min(Counter(column).values()) >= 3


def _first_full(lines: Sequence[Line]) -> int:
    """What stands above a table is its title, and fills fewer cells than its rows do."""
    rows = [line for line in lines if not line.is_lone]
    if not rows:
        return 0
    widths = Counter(len(line.columns) for line in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    enough, left = min(usual, max(2, usual * 2 // 3 + 1)), min(min(line.columns) for line in rows)
    for at, line in enumerate(lines):
        if not line.is_lone and len(line.columns | {left}) >= enough:
            return at
        if usual == 2 and at + 1 < len(lines) and not lines[at + 1].is_lone and has_empty_corner(line, rows):
            return at
    return 0


def _are_pairs(lines: Sequence[Line]) -> bool:
    """Two columns, of which the left one holds the labels."""
    rows = [line for line in lines if not line.is_lone]
    if len(rows) < 2 or len(columns_of(rows)) != 2:
        return False
    keys, value = [line.filled[0] for line in rows], rows[0].filled[1]
    if _is_field(value) or value.bold:
        return False
    if all(key.header for key in keys) or all(key.text.endswith(":") for key in keys):
        return True
    return sum(map(_is_field, keys[1:])) >= len(keys[1:]) / 2 and not vocabulary.UNIT.fullmatch(value.text)


def _is_data(line: Line, below: Sequence[Line]) -> bool:
    """It has a value, or a code above other codes."""
    has_code = any(shape(line.cells[place]) == CODE == usual for place, usual in usual_shapes(below).items())
    return has_code or not line.could_be_labels


def _around(lines: Sequence[Line], at: int) -> Header:
    """The header that has this line, with the groups above it, and the subdivisions and units below it."""
    begins, ends = at, at + 1
    while begins and ends - begins < _MOST_ROWS and _groups(lines[begins - 1], lines[begins]):
        begins -= 1
    while ends < len(lines) - 1 and _subdivides(lines[ends], lines[begins:ends], lines[ends + 1 :]):
        ends += 1
    return Header(Kind.LABELLED, begins, ends, _labels(lines[begins:ends]))


def _groups(line: Line, lower: Line) -> bool:
    """Whether the line names groups of the columns below it, and is no title."""
    if lower.gap or any(len(cell.text) > LONGEST_LABEL // 2 for cell in line.filled):
        return False
    if line.is_lone and min(line.columns) <= min(lower.columns):
        return line.filled[0].columns > 1 and line.is_marked and len(line.columns) * 2 <= len(lower.columns)
    if line.is_marked or any(cell.columns > 1 or cell.rows > 1 for cell in line.filled):
        return True
    if not all(shape(cell) in (WORDS, CODE) or _YEAR.fullmatch(cell.text) for cell in line.filled):
        return False
    if _repeats([cell.text for cell in lower.filled]):
        return True
    starts = [*sorted(line.columns), max(lower.columns) + 1]
    return not line.is_lone and all(end - start > 1 or start not in lower.columns for start, end in pairwise(starts))


def _subdivides(line: Line, header: Sequence[Line], below: Sequence[Line]) -> bool:
    upper = header[-1]
    if line.is_lone and min(line.columns) <= min(upper.columns):
        return False
    if line.is_marked:
        return True
    if len(header) >= _MOST_ROWS or line.gap:
        return False
    shapes = usual_shapes(below)
    over_values = any(shapes.get(place, WORDS) != WORDS for place in line.columns)
    if is_of_units(line):
        return over_values
    reaches_down = any(cell is above and cell.rows > 1 for cell, above in zip(line.cells, upper.cells, strict=True))
    if reaches_down:
        return True
    has_groups = _repeats(_labels(header)) or any(not upper.cells[place].text for place in line.columns if place)
    lacks_key = min(line.columns) > min(upper.columns) and all(each.cells[min(upper.columns)].text for each in below)
    if over_values and not _is_data(line, below):
        return has_groups or lacks_key
    return has_groups and (lacks_key or (line.is_bold and not below[0].is_bold))


def _repeats(labels: Sequence[str]) -> bool:
    named = [label for label in labels if label]
    return len(set(named)) < len(named)


def _labels(header: Sequence[Line]) -> list[str]:
    """Each column's names from top to bottom. A group's name that is not merged holds up to the next one."""
    names: list[list[str]] = [[] for _ in header[0].cells]
    for at, line in enumerate(header):
        lower = columns_of(each for each in header[at + 1 :] if not is_of_units(each))
        are_units, carried = at > 0 and is_of_units(line), ""
        has_merges = any(cell.columns > 1 for cell in line.filled)
        for place, cell in enumerate(line.cells):
            text = " ".join(cell.text.split()).removesuffix(":")
            if are_units:
                text = "" if not text or vocabulary.UNITS_ROW.fullmatch(text) else f"({text.strip('()[]')})"
            elif place in lower and not has_merges:
                begins_group = any(each.cells[place].text for each in header[:at])
                text = carried = text or ("" if begins_group else carried)
            else:
                carried = ""
            if text and text not in names[place]:
                names[place].append(text)
    return [" ".join(each) for each in names]
