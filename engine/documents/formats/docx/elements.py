"""Word's XML: its names, its styles, and the few elements that we write."""

from typing import Any

from lxml import etree

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

Properties = dict[str, str]
"""By the local name of a property's element, its value. One without a value is switched on, and has "1"."""

_OFF = ("0", "false", "off")


class Styles:
    def __init__(self, part: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in part.iter(f"{W}style")}
        self._known: dict[tuple[str, str], Properties] = {}

    def name(self, style: str) -> str:
        return value(self._styles.get(style), "name").lower()

    def shades(self, style: str) -> bool:
        """Whether a table style, or one that it is based on, gives any part of a table a colour."""
        seen = set()
        while style not in seen and (found := self._styles.get(style)) is not None:
            if any(is_on(properties(each.getparent()), "shd") for each in found.iter(f"{W}shd")):
                return True
            seen.add(style)
            style = value(found, "basedOn")
        return False

    def of(self, style: str, kind: str) -> Properties:
        """The `rPr` or `pPr` of a style, with what it inherits."""
        if (style, kind) not in self._known:
            self._known[style, kind] = {}  # Styles may be based on each other in a circle.
            if (found := self._styles.get(style)) is not None:
                self._known[style, kind] = self.of(value(found, "basedOn"), kind) | properties(found.find(W + kind))
        return self._known[style, kind]


def properties(element: Any) -> Properties:
    found: Properties = {}
    for child in () if element is None else element:
        name = child.tag.rpartition("}")[2]
        if name == "numPr":
            found |= properties(child)
        elif name == "shd":  # A shading that leaves the paper white counts as switched off.
            is_white = child.get(f"{W}fill", "auto").lower() in ("auto", "ffffff")
            is_white = is_white and child.get(f"{W}themeFill", "background1") == "background1"
            found[name] = "0" if is_white and child.get(f"{W}val", "clear") in ("clear", "nil") else "1"
        else:
            found[name] = child.get(f"{W}ascii", "") if name == "rFonts" else child.get(f"{W}val", "1")
    return found


def is_on(found: Properties, *names: str) -> bool:
    return any(found.get(name, "0") not in _OFF for name in names)


def value(element: Any, name: str) -> str:
    child = None if element is None else element.find(W + name)
    return "" if child is None else str(child.get(f"{W}val", ""))


def new(name: str, *children: Any, **attributes: str) -> Any:
    element = etree.Element(W + name, {W + key: text for key, text in attributes.items()})
    element.extend(children)
    return element


def run(text: str, kind: str = "t") -> Any:
    element = new(kind)
    element.text = text
    return new("r", element)


def replace(element: Any, *others: Any) -> None:
    if (parent := element.getparent()) is not None:
        for other in others:
            element.addprevious(other)
        parent.remove(element)
