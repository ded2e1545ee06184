"""Finds the bytes of SQLite's file that hold nothing, by https://www.sqlite.org/fileformat.html. It only reads.

Each page is of one of five kinds. What a row holds can never make one pass for another:

- A b-tree page begins with one of four bytes. Tables, indexes and the tables behind a full-text index all use these.
- An overflow page, or a trunk of the free list, begins with a page number. In a file that `Layout` accepts, that
  number's first byte is 0 or 1. A row's content begins only behind it.
- A leaf of the free list may look like anything, and nothing reads it.
- A pointer map can begin like a b-tree page. It exists only with `auto_vacuum`, which `Layout` refuses.
- The lock-byte page is known by its place, and is left alone.
"""

import os
import struct
from dataclasses import dataclass
from typing import Self

_FILE_HEADER = struct.Struct(">16sH6s4I4xI4xI16x20sI4x")
_MAGIC = b"SQLite format 3\0"
_USUAL_FORM = bytes([2, 2, 0, 64, 32, 32])
"""A write-ahead log for writing and for reading, no bytes reserved in a page, and the three fixed payload fractions."""
_NEWEST_SCHEMA_FORMAT = 4
_PAGE_SIZES = {2**power: 2**power for power in range(9, 16)} | {1: 65536}
"""By the number that the header has for it."""
_MOST_PAGES = 2 << 24
"""From here on, a page number can begin with the first byte of a b-tree page."""
_LOCK_BYTE = 2**30
_BTREE_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the page's first byte. Page 1 begins with the file's header instead, and holds only the schema."""


class UnknownForm(Exception):
    """The file has a feature that this module does not know, or is damaged."""


@dataclass(frozen=True)
class FreeList:
    leaves: list[int]
    """The numbers of the pages that hold nothing, in order."""
    trunk_ends: list[range]
    """The places in the file of each trunk's bytes behind its last entry."""


@dataclass(frozen=True)
class Layout:
    """What the file's header says. It is true only while the write-ahead log is empty. Pages are counted from 1."""

    page_size: int
    page_count: int
    first_trunk: int
    free_count: int

    @classmethod
    def read(cls, descriptor: int) -> Self:
        header = os.pread(descriptor, _FILE_HEADER.size, 0).ljust(_FILE_HEADER.size, b"\0")
        magic, size, form, changes, pages, trunk, free, schema_format, auto_vacuum, spare, counted_at = (
            _FILE_HEADER.unpack(header)
        )
        if magic != _MAGIC or size not in _PAGE_SIZES or form != _USUAL_FORM:
            raise UnknownForm("The pages are not of the usual form.")
        if auto_vacuum or schema_format > _NEWEST_SCHEMA_FORMAT or any(spare):
            raise UnknownForm("The file uses auto_vacuum, or a feature of a later SQLite.")
        if counted_at != changes or not 0 < pages < _MOST_PAGES:
            raise UnknownForm("The number of pages is out of date, or too large.")
        return cls(_PAGE_SIZES[size], pages, trunk, free)

    def start_of(self, page: int) -> int:
        return (page - 1) * self.page_size

    def can_hold_rows(self, page: int) -> bool:
        return 1 < page <= self.page_count and self.start_of(page) != _LOCK_BYTE

    def free_list(self, descriptor: int) -> FreeList:
        """Each trunk holds the next one's number, a count, and so many numbers of leaves. All of it must add up."""
        trunk, trunks, leaves, ends = self.first_trunk, set[int](), list[int](), list[range]()
        while trunk:
            if trunk in trunks or not self.can_hold_rows(trunk):
                raise UnknownForm("The free list leads to a page that cannot be a trunk.")
            trunks.add(trunk)
            start = self.start_of(trunk)
            page = os.pread(descriptor, self.page_size, start)
            count = int.from_bytes(page[4:8])
            if not 8 + 4 * count <= len(page) == self.page_size:
                raise UnknownForm("A trunk of the free list has more entries than fit.")
            leaves += struct.unpack_from(f">{count}I", page, 8)
            ends.append(range(start + 8 + 4 * count, start + self.page_size))
            trunk = int.from_bytes(page[:4])
        if not len(trunks) + len(leaves) == len(trunks.union(leaves)) == self.free_count:
            raise UnknownForm("The free list names a page twice, or is not as long as the header says.")
        if not all(map(self.can_hold_rows, leaves)):
            raise UnknownForm("The free list names a page that cannot be free.")
        return FreeList(sorted(leaves), ends)


def leftover(page: bytes) -> range | None:
    """The unallocated region of a sound b-tree page, between its cell pointers and its cells, if it is not blank."""
    if not (header := _BTREE_HEADER_BYTES.get(page[0])):
        return None
    first_free_block, cells, content = struct.unpack_from(">3H", page, 1)
    begin, end = header + 2 * cells, content or 65536
    if not begin < end <= len(page) or page[begin:end] == bytes(end - begin):
        return None
    in_use = (first_free_block or end, *struct.unpack_from(f">{cells}H", page, header))
    return range(begin, end) if end <= min(in_use) and max(in_use) <= len(page) else None
