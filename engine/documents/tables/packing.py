"""Packing a table's rows column by column, so that a filter reads only the columns that it names."""

import struct
from collections.abc import Sequence

import msgspec

from engine.documents.jobs import PackedColumn, PackedRows


def column(texts: Sequence[str], values: Sequence[float | None]) -> bytes:
    """`texts` are folded, and so have no line ends."""
    cells = list(zip(texts, values, strict=True))
    distinct = sorted(set(cells), key=lambda cell: (cell[1] is None, cell[1] or 0.0, cell[0]))
    codes = {cell: code for code, cell in enumerate(distinct)}
    width = "B" if len(distinct) <= 2**8 else "H" if len(distinct) <= 2**16 else "I"
    numbers = [value for _, value in distinct if value is not None]
    blank = next((code for cell, code in codes.items() if cell == ("", None)), None)
    joined = "\n".join(text for text, _ in distinct).encode()
    packed = PackedColumn(
        _array(width, [codes[cell] for cell in cells]), len(distinct), blank, _array("d", numbers), joined
    )
    return msgspec.msgpack.encode(packed)


def rows(spans: Sequence[range]) -> bytes:
    """`spans` are the positions of each row's passages."""
    runs: list[tuple[int, int, int]] = []
    for number, span in enumerate(spans):
        if not number or (span.start, len(span)) != (spans[number - 1].stop, len(spans[number - 1])):
            runs.append((number, span.start, len(span)))
    return msgspec.msgpack.encode(PackedRows(runs))


def _array(kind: str, numbers: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}{kind}", *numbers)
