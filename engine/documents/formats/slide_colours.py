"""What lies behind the white text on a slide."""

from collections.abc import Callable
from typing import Any

from engine.documents.formats.backdrop import Backdrop

Box = tuple[int, int, int, int]

_FILLS = ("{*}noFill", "{*}solidFill", "{*}gradFill", "{*}blipFill", "{*}pattFill", "{*}grpFill")
_SHAPES = ("{*}sp", "{*}pic", "{*}graphicFrame", "{*}grpSp", "{*}cxnSp", "{*}contentPart", "{*}AlternateContent")
_BARE_TABLES = (None, "{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}")
"""No style, and the two that PowerPoint calls "No Style"."""
_EFFECTS = ("{*}highlight", "{*}outerShdw", "{*}innerShdw", "{*}prstShdw", "{*}glow", "{*}sp3d")
_MARGIN = 360_000
"""Text may run over the edge of its box. This is 1 cm."""


class Colours:
    def __init__(self, slide: Any, layout: Any, master: Any, theme: Any) -> None:
        self._parts = slide, layout, master
        self._theme = theme
        maps = (part.find(path) for part in self._parts for path in ("*/{*}overrideClrMapping", "{*}clrMap"))
        self._names = next((dict(each.attrib) for each in maps if each is not None), {})

    def white_runs(self, box_of: Callable[[Any], Box]) -> dict[Any, Backdrop]:
        """Those that have no colour behind them for sure. An animation can move one there."""
        slide, *templates = self._parts
        runs = [run for run in slide.iter("{*}r") if self._is_white(run.find("{*}rPr/{*}solidFill"))]
        is_animated = slide.find("{*}timing//{*}spTgt") is not None
        if not runs or not self._is_background_white():
            return {}
        shapes = [each for part in self._parts for tree in part.iterfind("*/{*}spTree") for each in tree]
        painted = {each: _area(each, box_of) for each in shapes if self._paints(each)}
        styles = [each for part in templates for each in part.iterfind("{*}txStyles")]
        inherited = [each for part in templates for each in part.iter("{*}sp") if _is_placeholder(each)]
        inherits_colour = any(map(_has_effect, styles + inherited)) or any(map(self._paints, inherited))
        if inherits_colour:
            painted |= {each: _area(each, box_of) for each in shapes if _is_placeholder(each)}
        found = {}
        for run in runs:
            shape = [run, *run.iterancestors(*_SHAPES)][-1]  # The outermost, whose coordinates are the slide's.
            cell = next(run.iterancestors("{*}tc"), None)
            if cell is not None and shape.tag.endswith("}graphicFrame"):
                is_bare, others = self._is_bare(cell), [area for each, area in painted.items() if each is not shape]
            else:
                is_bare, others = not _has_effect(shape), list(painted.values())
            own, is_link = _area(shape, box_of), run.find("*/{*}hlinkClick") is not None  # A link has its own colour.
            if is_bare and not is_link and not any(_covers(area, own) for area in others):
                is_sure = not is_animated and not any(_overlap(own, area) for area in others)
                found[run] = Backdrop.WHITE if is_sure else Backdrop.UNKNOWN
        return found

    def _is_white(self, holder: Any) -> bool:
        """Whether the element holds the colour white, without a tint or the like."""
        if holder is None or len(holder) != 1 or len(colour := holder[0]):
            return False
        if colour.tag.endswith("}schemeClr"):
            scheme = self._theme.iterfind("*/{*}clrScheme/*")
            name = "}" + self._names.get(colour.get("val"), colour.get("val", ""))
            return any(each.tag.endswith(name) and _is_white_value(each) for each in scheme)
        return _is_white_value(holder)

    def _is_white_fill(self, fill: Any) -> bool:
        return fill is not None and fill.tag.endswith("}solidFill") and self._is_white(fill)

    def _is_clear(self, fill: Any) -> bool:
        return fill is None or fill.tag.endswith("}noFill") or self._is_white_fill(fill)

    def _is_background_white(self) -> bool:
        for part in self._parts:
            if (own := part.find("*/{*}bg/{*}bgPr")) is not None:
                return self._is_white_fill(_fill(own))
            if (reference := part.find("*/{*}bg/{*}bgRef")) is not None:
                first = self._theme.find(".//{*}bgFillStyleLst/*")  # It must be the plain colour that it is given.
                is_plain = first is not None and [each.get("val") for each in first.iterdescendants()] == ["phClr"]
                return is_plain and reference.get("idx") == "1001" and self._is_white(reference)
        return False

    def _paints(self, shape: Any) -> bool:
        if shape.tag.endswith("}grpSp"):
            return any(map(self._paints, shape))
        if shape.tag.endswith("}sp"):
            style, fill = shape.find("{*}style/{*}fillRef"), _fill(shape.find("{*}spPr"))
            is_filled = style is not None and style.get("idx") != "0" if fill is None else not self._is_clear(fill)
            return is_filled or _has_thick_line(shape)
        if shape.tag.endswith("}cxnSp"):
            return _has_thick_line(shape)
        return bool(shape.tag.endswith(("}pic", "}graphicFrame", "}contentPart", "}AlternateContent")))

    def _is_bare(self, cell: Any) -> bool:
        table, fill = cell.getparent().getparent(), _fill(cell.find("{*}tcPr"))
        is_table_bare = (
            table.findtext("{*}tblPr/{*}tableStyleId") in _BARE_TABLES
            and table.find("{*}tblPr/{*}tableStyle") is None
            and self._is_clear(_fill(table.find("{*}tblPr")))
        )
        return not _has_effect(cell) and (self._is_white_fill(fill) or (is_table_bare and self._is_clear(fill)))


def _is_white_value(holder: Any) -> bool:
    return any((each.get("lastClr") or each.get("val", "")).lower() in ("ffffff", "white") for each in holder)


def _fill(properties: Any) -> Any:
    return None if properties is None else next(properties.iterchildren(*_FILLS), None)


def _is_placeholder(shape: Any) -> bool:
    return shape.find("*/{*}nvPr/{*}ph") is not None


def _has_thick_line(shape: Any) -> bool:
    return any(int(line.get("w", 0)) > 76_200 for line in shape.iterfind("{*}spPr/{*}ln"))  # Six points.


def _has_effect(element: Any) -> bool:
    """An outline, a shadow or the like shows letters of any colour."""
    outlines = (line for each in element.iter("{*}rPr", "{*}defRPr") for line in each.iterfind("{*}ln"))
    is_outlined = any(line.find("{*}noFill") is None for line in outlines)
    is_styled = any(each.get("idx") != "0" for each in element.iter("{*}effectRef"))
    return is_outlined or is_styled or next(element.iter(*_EFFECTS), None) is not None


def _area(shape: Any, box_of: Callable[[Any], Box]) -> Box | None:
    """None if it could be anywhere."""
    is_turned = any(each.get("rot", "0") != "0" for each in shape.iter("{*}xfrm"))
    return None if is_turned or not any(box := box_of(shape)) else box


def _covers(area: Box | None, text: Box | None) -> bool:
    """Whether the middle of the text's box lies in the area, or may do so."""
    return not (area and text) or all(area[at] * 2 <= text[at] + text[at + 2] <= area[at + 2] * 2 for at in (0, 1))


def _overlap(one: Box | None, other: Box | None) -> bool:
    if not (one and other):
        return True
    return all(one[axis] - _MARGIN <= other[axis + 2] and other[axis] - _MARGIN <= one[axis + 2] for axis in (0, 1))
