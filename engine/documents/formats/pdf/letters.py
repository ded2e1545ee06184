"""A page's words with their places, from PDFium."""

import ctypes
import math
import re
from collections import Counter
from typing import Any, NamedTuple

from pypdfium2 import raw

from engine.documents.formats import marks
from engine.documents.formats.pdf.direction import RIGHT_TO_LEFT
from engine.documents.formats.pdf.shapes import Box, Word

_TOKEN = re.compile("[^\\s\x00\x02]+\x02?|\x02")  # PDFium gives a hyphen at a line's end as \x02, and no line break.
_BOLD = re.compile("bold|black|heavy|demi|cmbx", re.IGNORECASE)
_DINGBATS = re.compile("Wingdings ?[23]?|Webdings")


class _Font(NamedTuple):
    size: float
    angle: int
    """In degrees, against the page as it is stored."""
    bold: bool
    dingbats: str


class Letters:
    def __init__(self, page: Any) -> None:
        self._owner = page.get_textpage()
        self._page = self._owner.raw
        codes = (raw.FPDFText_GetUnicode(self._page, at) for at in range(raw.FPDFText_CountChars(self._page)))
        self._text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
        self._fonts: dict[int, _Font] = {}
        self._rect, self._x, self._y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        self._tokens = [(*token.span(), self._source(token.start())) for token in _TOKEN.finditer(self._text)]
        usual = Counter(self._fonts[source].angle for *_, source in self._tokens).most_common(1)
        self._angle = round(usual[0][0] / 90) * 90 % 360 if usual else page.get_rotation()
        self._cos, self._sin = round(math.cos(math.radians(self._angle))), round(math.sin(math.radians(self._angle)))
        self._origin = 0.0, 0.0
        self._origin = self.box(*page.get_bbox())[:2]
        self.frame = self.box(*page.get_bbox())

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self._cos + y * self._sin - self._origin[0], x * self._sin - y * self._cos - self._origin[1]

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x0, y0), (x1, y1) = self.point(left, top), self.point(right, bottom)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

    def words(self) -> tuple[list[Word], str]:
        """The words in the file's order, and the text that runs aslant, as a watermark does."""
        words: list[Word] = []
        aslant, by_letter = [], RIGHT_TO_LEFT.search(self._text)
        for start, end, source in self._tokens:
            text, turn = self._text[start:end], (self._fonts[source].angle - self._angle) % 360
            if 10 < turn % 90 < 80:
                aslant.append(text)
                continue
            parts = [self._word(start, end, source)]
            is_plain = end - start == 1 or (
                source == self._source(end - 1) and parts[0].right - parts[0].left < parts[0].size * (end - start) * 1.1
            )
            if 10 < turn < 350:
                self._turned(parts[0], start, end, words)
                continue
            if not is_plain or by_letter:
                parts = [self._word(at, at + 1, self._source(at)) for at in range(start, end)]
            for part in parts:
                part.whole = start
            before = self._text[start - 1 : start]
            parts[0].spaced = before not in ("", "\n", "\x02") and not raw.FPDFText_IsGenerated(self._page, start - 1)
            words += parts
        return words, " ".join(aslant)

    def _turned(self, word: Word, start: int, end: int, words: list[Word]) -> None:
        """Text that runs up or down, as the header of a narrow column may, counts as one word at its lower end."""
        word.base = max(self._box(start).bottom, self._box(end - 1).bottom)
        last = words[-1] if words else None
        if last and abs(last.left - word.left) < 1 and abs(last.right - word.right) < 1:
            last.text, last.base = f"{last.text} {word.text}", max(last.base, word.base)
        else:
            words.append(word)

    def _word(self, start: int, end: int, source: int) -> Word:
        font, first = self._fonts[source], self._box(start)
        last = first if end - start == 1 else self._box(end - 1)
        raw.FPDFText_GetCharOrigin(self._page, start, self._x, self._y)
        base = self.point(self._x.value, self._y.value)[1]
        text = marks.symbols(self._text[start:end], font.dingbats)
        # A font that is made of drawings may have any nominal size.
        size = font.size if first.height < font.size * 5 and font.size > 1.5 else max(first.height, 1)
        return Word(text, min(first.left, last.left), max(first.right, last.right), base, size, font.bold, source)

    def _box(self, at: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._page, at, rect)
        return self.box(rect.left, rect.bottom, rect.right, rect.top)

    def _source(self, at: int) -> int:
        drawn = raw.FPDFText_GetTextObject(self._page, at)
        if (source := address(drawn)) not in self._fonts:
            matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
            raw.FPDFText_GetMatrix(self._page, at, matrix)
            raw.FPDFText_GetFontInfo(self._page, at, name, len(name), None)
            font, size = name.value.decode("latin-1"), raw.FPDFText_GetFontSize(self._page, at)
            angle = round(math.degrees(math.atan2(matrix.b * size, matrix.a * size))) % 360
            dingbats = re.sub(r"(?<=s)(?=\d)", " ", found[0]) if (found := _DINGBATS.search(font)) else ""
            is_symbol = font.endswith(("Symbol", "SymbolMT")) and "\uf000" <= self._text[at] <= "\uf0ff"
            size = abs(size) * math.hypot(matrix.c, matrix.d)
            self._fonts[source] = _Font(size, angle, bool(_BOLD.search(font)), "Symbol" if is_symbol else dingbats)
        return source


def address(drawn: Any) -> int:
    return ctypes.addressof(drawn.contents) if drawn else 0
