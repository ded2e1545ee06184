"""What stands on a page. It is turned so that its text is upright, and measured in points from the top left."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True)
class Word:
    """A word, or a part of one, such as a raised digit or one letter of a script that runs from right to left."""

    text: str
    left: float
    right: float
    base: float
    """The line on which it stands."""
    size: float
    bold: bool = False
    source: int = 0
    """The address of the object that draws it."""
    spaced: bool = False
    """The file has a space before it, and not only a gap."""
    whole: int = -1
    """The parts of one word have the same number here."""
    struck: bool = False
    link: str = ""

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - self.size * 0.3


@dataclass(slots=True, eq=False)
class Piece:
    """Words on one line with no wide gap among them: a line of a column, or of a cell."""

    text: str
    left: float
    right: float
    base: float
    size: float
    bold: bool
    order: int
    """Its place in the file, which is mostly the order of reading."""

    @property
    def top(self) -> float:
        return self.base - self.size * 0.8

    @property
    def bottom(self) -> float:
        return self.base + self.size * 0.25


Band = list[Piece]
"""Pieces that stand side by side."""


class Rule(NamedTuple):
    """A level or upright line."""

    at: float
    start: float
    end: float


@dataclass
class Page:
    pieces: list[Piece]
    across: list[Rule]
    down: list[Rule]
    height: float


class Wide(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def right(self) -> float: ...


class Span(NamedTuple):
    left: float
    right: float


def overlap(one: Wide, other: Wide) -> bool:
    return one.left < other.right and other.left < one.right


def spans(things: Iterable[Wide]) -> list[Span]:
    """The stretches that they cover together, from left to right."""
    found: list[Span] = []
    for each in sorted(things, key=lambda each: each.left):
        if found and each.left < found[-1].right:
            found[-1] = Span(found[-1].left, max(found[-1].right, each.right))
        else:
            found.append(Span(each.left, each.right))
    return found


def bands(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """The pieces that stand side by side, from top to bottom."""
    found: list[list[Piece]] = []
    bottom = 0.0
    for piece in sorted(pieces, key=lambda piece: piece.top):
        if found and piece.top < bottom - piece.size * 0.3:
            found[-1].append(piece)
            bottom = max(bottom, piece.bottom)
        else:
            found.append([piece])
            bottom = piece.bottom
    return found


def columns(region: list[Band]) -> list[Span]:
    """The fullest lines say where the columns are. What lies over several of them is a merged cell."""
    found: list[Span] = []
    for own in sorted(map(spans, region), key=len, reverse=True):
        found = spans([*found, *(span for span in own if sum(overlap(span, other) for other in found) < 2)])
    return found


def gap_between(upper: Band, lower: Band) -> float:
    return min(piece.top for piece in lower) - max(piece.bottom for piece in upper)
