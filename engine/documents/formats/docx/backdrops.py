"""What lies behind a paragraph in Word: the page, a shading, or the fill of a text box."""

from collections.abc import Iterable
from typing import Any

from engine.documents.formats.backdrop import Backdrop
from engine.documents.formats.docx.elements import Properties, Styles, W, is_on, properties

_WHITES = ("ffffff", "fff", "white", "window")
_FILLS = ("{*}noFill", "{*}solidFill", "{*}gradFill", "{*}blipFill", "{*}pattFill", "{*}grpFill")
_PLAIN_TYPES = (None, "#_x0000_t202")
"""Any other type of an older file's shape may bring a fill of its own."""


class Backdrops:
    def __init__(self, parts: Iterable[Any], styles: Styles, theme: Any, settings: Any) -> None:
        """`parts` are the document and its headers and footers."""
        self._styles = styles
        papers = set(map(_paper, parts))
        self._paper = next((each for each in (Backdrop.COLOUR, Backdrop.UNKNOWN) if each in papers), Backdrop.WHITE)
        self._white_names = set()
        """The theme's names for white."""
        if all(map(_is_white, theme.iterfind(".//{*}clrScheme/{*}lt1/*"))):
            is_light = all(each.get(f"{W}bg1", "light1") == "light1" for each in settings.iter(f"{W}clrSchemeMapping"))
            self._white_names = {"lt1", "bg1"} if is_light else {"lt1"}

    def of(self, paragraph: Any, found: Properties) -> Backdrop:
        """`found` are the paragraph's properties. The nearest thing around it that has a fill decides."""
        if is_on(found, "shd"):
            return Backdrop.COLOUR
        is_outer_row = False
        for around in paragraph.iterancestors(f"{W}txbxContent", f"{W}tc", f"{W}tr", f"{W}tbl"):
            if around.tag == f"{W}txbxContent":
                return self._box(around.getparent().getparent())
            if is_on(own := properties(next(around.iterchildren("*"), None)), "shd"):
                return Backdrop.COLOUR
            if around.tag == f"{W}tr":
                is_outer_row = any(
                    next(around.itersiblings(f"{W}tr", preceding=way), None) is None for way in (True, False)
                )
            elif self._styles.shades(own.get("tblStyle", "")):  # Such styles darken the header and the totals.
                return Backdrop.COLOUR if is_outer_row else Backdrop.UNKNOWN
        return Backdrop.UNKNOWN if is_on(found, "framePr") and self._paper == Backdrop.WHITE else self._paper

    def _box(self, shape: Any) -> Backdrop:
        """Through a box without a fill shows whatever it floats over."""
        fill = _fill(shape, self._white_names) if shape.tag.endswith("}wsp") else _older_fill(shape)
        return Backdrop.COLOUR if fill == Backdrop.UNKNOWN and self._paper == Backdrop.COLOUR else fill


def _paper(part: Any) -> Backdrop:
    """A drawing behind the text may be a watermark, or may cover the page."""
    if any(
        len(each) or each.get(f"{W}color", "").lower() not in (*_WHITES, "auto")
        for each in part.iterfind(f"{W}background")
    ):
        return Backdrop.COLOUR
    is_behind = part.xpath(".//@behindDoc[. = '1' or . = 'true']") or part.xpath(".//@style[contains(., 'z-index:-')]")
    return Backdrop.UNKNOWN if is_behind else Backdrop.WHITE


def _fill(shape: Any, white_names: set[str]) -> Backdrop:
    own = (fill for each in shape.iterfind("{*}spPr") for fill in each.iterchildren(*_FILLS))
    fill = next(own, shape.find("{*}style/{*}fillRef"))
    if fill is None or fill.tag.endswith(("}noFill", "}grpFill")) or fill.get("idx") == "0":
        return Backdrop.UNKNOWN
    is_solid = len(fill) == 1 and (fill.tag.endswith("}solidFill") or fill.get("idx") == "1")
    if not (is_solid and (_is_white(fill[0]) or fill[0].get("val") in white_names)):
        return Backdrop.COLOUR
    changes = [each for each in fill[0] if each.get("val") != "100000"]
    if any(each.tag.endswith("}alpha") for each in changes):
        return Backdrop.UNKNOWN
    return Backdrop.COLOUR if changes else Backdrop.WHITE


def _older_fill(shape: Any) -> Backdrop:
    """In VML a shape is filled white unless it says otherwise. A colour may be written as `white [3201]`."""
    fill = next((dict(each.attrib) for each in shape.iterfind("{*}fill")), {})
    if not shape.tag.startswith("{urn:schemas-microsoft-com:vml}") or fill.get("on", shape.get("filled")) in (
        "f",
        "false",
    ):
        return Backdrop.UNKNOWN
    colour = fill.get("color", shape.get("fillcolor", "white")).partition(" ")[0].lstrip("#").lower()
    if colour not in _WHITES or fill.get("type", "solid") != "solid":
        return Backdrop.COLOUR
    return Backdrop.UNKNOWN if "opacity" in fill or shape.get("type") not in _PLAIN_TYPES else Backdrop.WHITE


def _is_white(colour: Any) -> bool:
    return (colour.get("lastClr") or colour.get("val", "")).lower() in _WHITES
