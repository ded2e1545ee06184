"""Counting the values of a JSON text without parsing it. Parsed, each takes hundreds of bytes, however short it is."""

PIECE = 64 * 1024


class ValueCount:
    """About how many values a text has so far, by the punctuation outside its strings."""

    def __init__(self, values: int = 0) -> None:
        self.values = values
        self._in_string = False
        self._open_escape = b""

    def feed(self, data: bytes) -> None:
        for start in range(0, len(data), PIECE):
            piece = self._open_escape + data[start : start + PIECE]
            if b"\\" in piece:
                piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
            self._open_escape = b"\\" if piece.endswith(b"\\") else b""
            runs = piece.split(b'"')
            outside = b"".join(runs[self._in_string :: 2])
            self.values += sum(map(outside.count, (b",", b"[", b"{")))
            self._in_string ^= len(runs) % 2 == 0


def has_more_values(text: bytes, most: int) -> bool:
    if len(text) <= most:
        return False
    count = ValueCount()
    for start in range(0, len(text), PIECE):
        count.feed(text[start : start + PIECE])
        if count.values > most:
            return True
    return False
