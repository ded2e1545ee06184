"""What a page draws beside its text: rules, pictures, tick boxes, and the patches that hide words."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from engine.documents.formats.pdf.letters import Letters, address
from engine.documents.formats.pdf.shapes import Box, Rule, Word

_THIN = 3.5
_MOST_SEGMENTS = 5000
_MOST_PATCHES = 2000
_WHITE, _BLACK = (255, 255, 255, 255), (0, 0, 0, 255)

_Colour = tuple[int, ...]


class _Patch(NamedTuple):
    box: Box
    layer: int
    colour: _Colour
    """Empty unless it is an opaque rectangle of one colour."""


class Drawings:
    def __init__(self, page: Any, letters: Letters) -> None:
        self.across: list[Rule] = []
        self.down: list[Rule] = []
        self.pictures: list[Box] = []
        self.curves = 0
        """How many shapes are neither rules nor boxes, as those of a chart or of letters that were made outlines."""
        self._letters = letters
        self._texts: dict[int, tuple[int, Any]] = {}
        self._inks: dict[int, _Colour] = {}
        self._patches: list[_Patch] = []
        self._small: list[tuple[Box, bool, bool]] = []
        """Each with whether it is a square, and whether it has an outline."""
        for layer, (drawn, kind, matrix) in enumerate(_objects(page.raw, pypdfium2.PdfMatrix(), 0)):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._texts[address(drawn)] = layer, drawn
                continue
            edges = [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetBounds(drawn, *edges)
            box = letters.box(*matrix.on_rect(*(edge.value for edge in edges)))
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, box, layer, matrix)
            elif min(box.width, box.height) > _THIN:
                self._patches.append(_Patch(box, layer, ()))
                self.pictures += [box] if kind == raw.FPDF_PAGEOBJ_IMAGE else []
        self._covers = [each for each in self._patches if each.colour in (_WHITE, _BLACK) and each.box.height < 60]

    def hides(self, word: Word) -> bool:
        """Whether the word is white on white, blacked out or painted over. Unseen text on a picture is its OCR."""
        if word.source not in self._texts or len(self._patches) > _MOST_PATCHES:
            return False
        (layer, drawn), (x, y) = self._texts[word.source], word.centre
        if word.source not in self._inks:
            mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
            fill = _fill(drawn) if mode == raw.FPDF_TEXTRENDERMODE_FILL else ()
            is_unseen = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or fill[3:] == (0,)
            self._inks[word.source] = (0,) if is_unseen and not self.pictures else fill
        if (ink := self._inks[word.source]) == (0,):
            return True
        if ink == _WHITE or any(each.box.holds(x, y) for each in self._covers):
            here = [each for each in self._patches if each.box.holds(x, y)]
            if not here:
                return True
            top = here[-1]
            is_whole = top.box.height > word.size * 0.7 and top.box.width > (word.right - word.left) * 0.8
            if top.layer > layer:
                return is_whole and top in self._covers and not any(each.holds(x, y) for each in self.pictures)
            return is_whole and top.colour == ink and all(each.colour for each in here)
        return False

    def tick_boxes(self) -> Iterator[tuple[Box, bool]]:
        """Small squares, each with whether something is drawn in it."""
        small = self._small[:300]
        for box, is_square, has_outline in small:
            inside = (each for each, *_ in small if each.width < box.width - 1.5 and box.holds(each.left, each.top))
            is_ticked = is_square and any(box.holds(each.right, each.bottom) for each in inside)
            if is_ticked or (is_square and has_outline):
                yield box, is_ticked

    def _add_path(self, path: Any, box: Box, layer: int, outer: Any) -> None:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        if min(box.width, box.height) <= _THIN and max(box.width, box.height) > _THIN:
            self._add_rule(box)
            return
        outlines = self._outlines(path, outer)
        edges = [_around([one, other]) for outline in outlines for one, other in pairwise([*outline, outline[0]])]
        is_straight = bool(edges) and all(min(edge.width, edge.height) < 0.5 for edge in edges)
        if fill.value:
            is_plain = is_straight and len(outlines) == 1 and not raw.FPDFPageObj_HasTransparency(path)
            self._patches.append(_Patch(box, layer, _fill(path) if is_plain else ()))
        if edges and max(box.width, box.height) < 20:
            lefts, tops, rights, bottoms = zip(*edges, strict=True)
            box = Box(min(lefts), min(tops), max(rights), max(bottoms))  # Without the room that its stroke may take.
            sides = sum(max(e.width, e.height) > box.width / 2 > 20 * min(e.width, e.height) for e in edges)
            is_square = abs(box.width - box.height) < 1 and box.width > 6 and sides in (4, 8)
            self._small.append((box, is_square, bool(stroke.value) or sides == 8))
        self.curves += not is_straight and box.height > _THIN
        # A frame may be filled between two rectangles, where a background has only one.
        if stroke.value or (is_straight and len(outlines) > 1):
            for outline in outlines:
                for edge in map(_around, pairwise(outline)):
                    if min(edge.width, edge.height) < 1:
                        self._add_rule(edge)

    def _add_rule(self, box: Box) -> None:
        if box.width > box.height:
            self.across.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
        elif box.height:
            self.down.append(Rule((box.left + box.right) / 2, box.top, box.bottom))

    def _outlines(self, path: Any, outer: Any) -> list[list[tuple[float, float]]]:
        if (count := raw.FPDFPath_CountSegments(path)) > _MOST_SEGMENTS:
            return []
        matrix, x, y = _matrix(path).multiply(outer), ctypes.c_float(), ctypes.c_float()
        outlines: list[list[tuple[float, float]]] = []
        for at in range(count):
            segment = raw.FPDFPath_GetPathSegment(path, at)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
                outlines.append([])
            outlines[-1].append(self._letters.point(*matrix.on_point(x.value, y.value)))
        return outlines


def _objects(holder: Any, matrix: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    """From the bottom layer up, each with its kind and with the matrix of the forms in which it lies."""
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    for at in range(count(holder)):
        drawn = get(holder, at)
        if (kind := raw.FPDFPageObj_GetType(drawn)) == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(drawn, _matrix(drawn).multiply(matrix), depth + 1)
        else:
            yield drawn, kind, matrix


def _matrix(drawn: Any) -> Any:
    raw.FPDFPageObj_GetMatrix(drawn, matrix := raw.FS_MATRIX())
    return pypdfium2.PdfMatrix.from_raw(matrix)


def _fill(drawn: Any) -> _Colour:
    parts = [ctypes.c_uint() for _ in range(4)]
    return tuple(part.value for part in parts) if raw.FPDFPageObj_GetFillColor(drawn, *parts) else ()


def _around(points: Any) -> Box:
    (x0, y0), (x1, y1) = points
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
