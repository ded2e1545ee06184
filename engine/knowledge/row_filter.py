"""Filtering, sorting and counting a table's rows. A condition is tried once on each distinct cell of its column."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.documents.jobs import PackedColumn, TypedTable

ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}

Mask = NDArray[np.bool_]

_MARK = b"\xff"
"""UTF-8 never has this byte."""
_ALL_BUT_MARKS_AND_ENDS = bytes(range(255)).replace(b"\n", b"")


class Condition(NamedTuple):
    column: int
    operator: str
    texts: Sequence[str] = ()
    """Folded. Any of them, or any of `values`, may match."""
    values: Sequence[float] = ()


class Search(NamedTuple):
    conditions: Sequence[Condition]
    sort_by: int | None
    descending: bool
    skip: int
    limit: int

    @property
    def columns(self) -> set[int]:
        return {each.column for each in self.conditions} | (set() if self.sort_by is None else {self.sort_by})


class Matches(NamedTuple):
    rows: list[int]
    """Those after `skip`, up to `limit`."""
    total: int
    undecided: int
    """Further rows, which would match if only a cell's value were clear."""
    unsorted: int
    """Matching rows that have no value to sort by. They come last."""


def find(table: TypedTable, packed: Mapping[int, PackedColumn], search: Search) -> Matches:
    columns = {at: _Column(each, table.rows, table.columns[at].kind == "text") for at, each in packed.items()}
    sure, possible = np.ones(table.rows, np.bool_), np.ones(table.rows, np.bool_)
    for condition in search.conditions:
        column = columns[condition.column]
        met = column.meets(condition)
        sure &= met.take(column.codes)
        possible &= (met | column.unclear if condition.values else met).take(column.codes)
    rows = np.flatnonzero(sure)
    total, unsorted, stop = len(rows), 0, search.skip + search.limit
    if search.sort_by is not None:
        column = columns[search.sort_by]
        ranks = column.ranks(search.descending).take(column.codes.take(rows))
        unsorted = int(np.count_nonzero(ranks == column.last_rank))
        keys = ranks * table.rows + rows  # Equal cells stay in the table's order, so that `skip` misses none.
        rows = np.sort(np.partition(keys, stop)[:stop] if stop < total else keys) % table.rows
    return Matches(rows[search.skip : stop].tolist(), total, int(np.count_nonzero(possible)) - total, unsorted)


class _Column:
    """Its masks and ranks have an element for each distinct cell."""

    def __init__(self, packed: PackedColumn, rows: int, is_text: bool) -> None:
        self._packed = packed
        self._is_text = is_text
        self.codes = np.frombuffer(packed.codes, f"<u{len(packed.codes) // rows}")
        self.last_rank = packed.distinct
        known = np.frombuffer(packed.values, "<f8")
        self._values = np.concatenate([known, np.full(packed.distinct - len(known), np.nan)])
        self._empty = np.zeros(packed.distinct, np.bool_)
        if packed.empty is not None:
            self._empty[packed.empty] = True
        self.unclear: Mask = np.isnan(self._values) & ~self._empty

    def meets(self, condition: Condition) -> Mask:
        match condition.operator:
            case "=" | "one of":
                return self._is_any_of(condition)
            case "!=" if condition.values:
                return ~(self._is_any_of(condition) | self.unclear | self._empty)
            case "!=":
                return ~self._is_any_of(condition)
            case "contains":
                return self._contains(condition.texts[0])
            case "does not contain":
                return ~self._contains(condition.texts[0])
            case "is empty":
                return self._empty
            case "is not empty":
                return ~self._empty
            case "is unclear":
                return self.unclear
        ordered: Mask = ORDERINGS[condition.operator](self._values, condition.values[0])
        return ordered

    def ranks(self, descending: bool) -> NDArray[np.int64]:
        ranks = np.arange(self._packed.distinct, dtype=np.int64)
        if not self._is_text:  # Cells that spell one value in two ways have one rank.
            ranks[1:] = np.cumsum(self._values[1:] != self._values[:-1])
        ranks = self.last_rank - 1 - ranks if descending else ranks
        ranks[self._empty if self._is_text else np.isnan(self._values)] = self.last_rank
        return ranks

    def _is_any_of(self, condition: Condition) -> Mask:
        met = np.isin(self._values, condition.values)
        if condition.texts:
            marked = b"\n%b\n" % self._packed.texts
            for text in set(condition.texts):
                marked = marked.replace(b"\n%b\n" % text.encode(), b"\n%b\n" % _MARK)
            met |= self._with_a_mark(marked[1:])
        return met

    def _contains(self, part: str) -> Mask:
        return self._with_a_mark(self._packed.texts.replace(part.encode(), _MARK))

    def _with_a_mark(self, texts: bytes) -> Mask:
        """Counts the line ends before each mark, which is several times as fast as a loop over the texts."""
        signs = np.frombuffer(texts.translate(None, _ALL_BUT_MARKS_AND_ENDS), np.uint8)
        marks = np.flatnonzero(signs == _MARK[0])
        met = np.zeros(self._packed.distinct, np.bool_)
        met[marks - np.arange(len(marks))] = True
        return met
