"""Puts into words what HTML shows without text: pictures, icons, the state of a form, formulas and list numbers."""

import re
from typing import Any

from engine.documents.formats import formulas, marks, notes

_MOST_OPTIONS = 60
"""A longer list is one of countries, years or the like."""
_ICONS = dict.fromkeys(["times", "xmark", "cross", "close", "no", "false", "x", "unchecked", "not-included"], "✗")
_ICONS |= dict.fromkeys(["check", "checkmark", "checked", "tick", "yes", "true", "ok", "included"], "✓")
_ICON_SET = re.compile(r"icon|(^|\s)(fa[srb]?|bi|mdi|lucide|feather|ti|ri)[\s-]")
_LIST_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I"}
_BLOCKS = ("fieldset", "legend", "form", "summary", "details", "address", "figure", "header", "footer", "aside", "main")


def spell_out(tree: Any, left_out: list[str]) -> None:
    for element in list(tree.iter("math")):
        _replace(element, formulas.from_mathml(element) or element.get("alttext", ""))
    for element in list(tree.iter("iframe", "video", "audio", "object", "embed", "canvas")):
        left_out.append(notes.CHARTS if element.tag == "canvas" else notes.EMBEDDED)
        _replace(element, "")
    for element in list(tree.iter("input", "select", "textarea")):
        _replace(element, f" {_control(element)} ")
    for element in list(tree.iter("img", "svg", "i", "span", "div", "td", "a")):
        if element.tag in ("img", "svg") or not (len(element) or (element.text or "").strip()):
            _name_picture(element, left_out)
    for element in list(tree.iter("ol")):
        _number(element)
    for element in list(tree.iter("a", "label", "button", "strike", "s", "rt", *_BLOCKS)):
        if element.tag == "a":
            element.attrib.pop("title", None)
            if re.match(r"#|javascript:|data:", element.get("href", "")):
                del element.attrib["href"]
        elif element.tag in ("label", "button", "rt"):
            is_off = element.get("disabled") is not None or element.get("aria-disabled") == "true"
            element.text = f" {element.text or ''}"
            element.tail = f"{' (not available)' * is_off} {element.tail or ''}"
        else:
            element.tag = "div" if element.tag in _BLOCKS else "del"


def _replace(element: Any, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = element.tag if element.tag == "td" else "span", text


def _control(element: Any) -> str:
    kind, is_off = element.get("type", "text").lower(), element.get("disabled") is not None
    if element.tag == "select":
        options = [_option(each) for each in element.iter("option") if each.get("value") != ""]
        return f"(options: {'; '.join(options[:_MOST_OPTIONS])}{'; …' * (len(options) > _MOST_OPTIONS)})"
    if element.tag == "textarea":
        return str(element.text or "")
    if kind == "checkbox":
        return marks.box(element.get("checked") is not None)
    if kind == "radio":
        return ("○" if element.get("checked") is None else "◉") + " (not available)" * is_off
    is_silent = kind in ("hidden", "password", "submit", "button", "reset", "image", "file", "search")
    return "" if is_silent else str(element.get("value", ""))


def _option(option: Any) -> str:
    words = [option.getparent().get("label"), option.get("label") or option.text_content().strip()]
    states = {"selected": "(selected)", "disabled": "(not available)"}
    return " ".join(filter(None, [*words, *(text for name, text in states.items() if option.get(name) is not None)]))


def _name_picture(element: Any, left_out: list[str]) -> None:
    """In a cell or a list, a picture or an empty element is an icon, and its label is the value."""
    names = (element.get("alt"), element.get("aria-label"), element.findtext("title"), element.get("title"))
    label = marks.description(next(filter(None, names), ""))
    is_icon = element.tag == "td" or next(element.iterancestors("td", "th", "li", "dd"), None) is not None
    if is_icon and len(label) < 40 and (value := label or _icon(element)):
        _replace(element, f" {value} ")
    elif element.tag in ("img", "svg"):
        is_ornament = element.get("alt") == "" or element.get("aria-hidden") == "true"
        if label or not (is_ornament or (element.tag == "svg" and element.find(".//text") is None)):
            left_out.append(notes.PICTURES)
        _replace(element, label and f" [Picture: {label}] ")
    elif label and element.get("role") == "img":
        _replace(element, f" {label} ")


def _icon(element: Any) -> str:
    """An icon without a label, by the name of its file or class."""
    classes = element.get("class", "").lower()
    if element.tag in ("img", "svg"):
        files = [element.get("src", ""), *(value for use in element.iter("use") for value in use.attrib.values())]
        names = [file.lower().rpartition("/")[2][:100] for file in files if not file.startswith("data:")]
    else:
        names = []
    names += classes.split() if _ICON_SET.search(classes) or len(classes.split()) == 1 else []
    for name in names:
        rest = re.sub(r"\.\w+$|icons?|circle|square|fill|solid|green|red|lg|^(fa|bi|mdi|lucide|glyph|ti|ri)", "", name)
        if sign := _ICONS.get(rest.strip("#-_0123456789")):
            return sign
    return ""


def _number(numbered: Any) -> None:
    items, style = numbered.findall("li"), numbered.get("style", "")
    kind = next((kind for name, kind in _LIST_STYLES.items() if name in style), numbered.get("type", "1"))
    step = 1 if numbered.get("reversed") is None else -1
    number = _integer(numbered.get("start"), 1 if step > 0 else len(items))
    for item in items:
        number = _integer(item.get("value"), number)
        item.set("data-label", f"{marks.numeral(number, kind)}.")
        number += step


def _integer(text: str | None, usual: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,9}\s*", text) else usual
