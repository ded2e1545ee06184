"""White text on a web page, and whether anything shows it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from engine.documents.formats.backdrop import Backdrop

_WHITE = re.compile(r"(white|#fff(fff)?|rgba?\(255,? ?255,? ?255(, ?1)?\))\s*")
_NO_COLOUR = re.compile(r"|none|0 0|transparent|inherit|initial|unset|#f[\da-f]f[\da-f]f[\da-f]")
"""The last is too pale to show white text."""
_PAINTS = ("background", "shadow", "stroke")
_MAY_COLOUR = (
    "//link[contains(translate(@rel, 'STYLEH', 'styleh'), 'stylesheet')]",
    "//*[self::script or self::img or self::video or self::svg or self::mark or self::style[@media]]",
    "//*[@bgcolor or @background or @name='color-scheme']",
    *(f"//@style[contains(., '{word}')]" for word in _PAINTS),
    *(f"//style[contains(., '{word}')]" for word in (*_PAINTS, "import", "@media", "@keyframes", "color-scheme")),
)
"""Only on a page without any of these is white text surely on white. `import` stands for `!important` too."""


def find(tree: Any, styles: Mapping[Any, Mapping[str, str]]) -> Iterator[tuple[Any, Backdrop]]:
    """The elements with white text and no colour behind it. `styles` has all elements, in the page's order."""
    white, backed = set(), set()
    for element, style in styles.items():
        parent, colour = element.getparent(), style.get("color") or element.get("color", "").lower()
        inherits = colour == "inherit" or not (colour or (element.tag == "a" and element.get("href")))
        if parent in white if inherits else _WHITE.fullmatch(colour):
            white.add(element)
    for element, style in styles.items() if white else ():
        # Frameworks give the page its colour by a variable, and that is mostly white.
        is_variable = element.tag in ("html", "body") and "var(" in style.get(
            "background-color", style.get("background", "")
        )
        if element.getparent() in backed or (element in white if is_variable else _paints(element, styles)):
            backed.add(element)
    if not (bare := white - backed):
        return
    is_sure = not any(map(tree.xpath, _MAY_COLOUR))
    mixed = {element.getparent() for element in styles if element not in bare}
    for element in reversed(list(styles)):
        if element in mixed:
            mixed.add(element.getparent())
        if element in bare and any(text and text.strip() for text in (element.text, *(each.tail for each in element))):
            yield element, Backdrop.WHITE if is_sure and element not in mixed else Backdrop.UNKNOWN


def paints(style: Mapping[str, str]) -> bool:
    colours = (style.get(name, "") for name in ("background", "background-color", "background-image", "text-shadow"))
    return any(not (_NO_COLOUR.fullmatch(colour) or _WHITE.fullmatch(colour)) for colour in colours)


def _paints(element: Any, styles: Mapping[Any, Mapping[str, str]]) -> bool:
    """A banner has no background, but lays its text and its picture over each other."""
    if paints(styles[element]) or paints(
        {"background": element.get("background") or element.get("bgcolor", "").lower()}
    ):
        return True
    is_layered = element.tag != "body" and any(styles.get(each, {}).get("position") == "absolute" for each in element)
    return is_layered and next(element.iter("img", "video", "svg"), None) is not None
