"""Tells what a reader can open, such as an accordion or a tab, from what the author has hidden."""

import re
from itertools import islice
from typing import Any

from engine.documents.formats.html.styles import HIDDEN

LEFT_OUT = "data-left-out"
"""The attribute of the empty element that stays where hidden text was."""

_POINTERS = ("aria-controls", "href", "data-target", "data-bs-target", "data-tab", "data-toggle-target", "onclick")
_PANEL = re.compile(
    r"accordion|collaps|faq|answer|toggle|expand|spoiler|carousel|slide|(?<![a-z])(tabs?|tabcontent|more)(?![a-z])"
)
_SCRIPTED = ("x-show", "v-show", "x-cloak", "v-cloak", "data-state", "aria-labelledby")
_OPENS = "self::button or self::summary or self::dt or @aria-expanded or @onclick or @role='button'"
_OPENERS = """//*[self::summary[parent::details] or self::button[ancestor::h2 or ancestor::h3 or ancestor::h4]
    or self::*[@aria-expanded or self::button][contains(., '?') or contains(., '？')][string-length() < 300]]"""


def open_or_remove(tree: Any) -> None:
    """A panel gets the words that open it as its heading, and all else that is hidden is emptied."""
    openers = _openers(tree)
    for element in tree.xpath(f"//*[@{HIDDEN}]"):
        if not _can_be_opened(element, openers):
            had_text = bool(element.text_content().strip()) and element.tag not in ("style", "script")
            keeps_its_place = element.tag in ("td", "th") and element.get(HIDDEN) == "blank"
            spans = {name: element.get(name, "1") for name in ("rowspan", "colspan")}
            element.clear(keep_tail=True)
            element.tag = element.tag if keeps_its_place else "span"
            element.attrib.update(spans | ({LEFT_OUT: ""} if had_text else {}))
    for opener in tree.xpath(_OPENERS):
        opener.tag = "span" if opener.xpath("ancestor::h2 | ancestor::h3 | ancestor::h4 | .//h2 | .//h3") else "h4"
    by_id = {element.get("id"): element for element in tree.xpath("//*[@id]")}
    for panel in tree.xpath("//*[@role='tabpanel' or contains(@class, 'tab')][self::div or self::section]"):
        tab = openers.get(panel.get("id"), by_id.get(panel.get("aria-labelledby")))
        if tab is not None and tab.tag in ("a", "button", "li") and (label := tab.text_content().strip()):
            # No heading, which would go on to head the text after the last panel.
            line = panel.makeelement("p")
            line.text, line.tail, panel.text = f"{label}:", panel.text, None
            panel.insert(0, line)


def _openers(tree: Any) -> dict[str, Any]:
    """The elements that point at others, by the ids of those."""
    found: dict[str, Any] = {}
    for element in tree.xpath(f"//*[{' or '.join(f'@{name}' for name in _POINTERS)}]"):
        for name in _POINTERS:
            value = element.get(name, "")
            if name == "href" and not value.startswith("#"):
                continue
            for target in re.findall(r"""['"]#?([\w:-]+)['"]""" if name == "onclick" else r"[^\s#,]+", value):
                found.setdefault(target, element)
    return found


def _can_be_opened(element: Any, openers: dict[str, Any]) -> bool:
    if element.get("id") in openers or element.get("role") in ("tabpanel", "region") or element.tag in ("html", "body"):
        return True
    if element.tag == "input" or any(element.get(name) is not None for name in _SCRIPTED):
        return True
    # A page that a script uncovers once it has loaded.
    if element.tag == "main" or element.xpath(".//main or (.//h1 and count(//h1) = count(.//h1) and .//p)"):
        return True
    if _is_named_a_panel(element):
        return True
    before = next(element.itersiblings("*", preceding=True), None)
    if element.tag in ("span", "td", "th", "tr", "li", "option"):
        return False
    if before is None:
        return False
    words = before.text_content().strip()
    is_in_a_group = any(_is_named_a_panel(each) for each in islice(element.iterancestors(), 2))
    is_opener = before.xpath(f"boolean(descendant-or-self::*[{_OPENS}][not(@type='submit' or ancestor::form)])")
    is_question = words.endswith(("?", "？"))
    is_title = is_in_a_group and (before.tag in ("h2", "h3", "h4", "h5", "a", "label") or _is_named_a_panel(before))
    return len(words) < 300 and bool(is_question or is_title or (is_opener and (is_in_a_group or _opens(before))))


def _opens(element: Any) -> bool:
    """Any button may stand before hidden text, such as "Add to cart". These say that they open it."""
    return element.tag == "dt" or _is_named_a_panel(element) or bool(element.xpath(".//@aria-expanded | @onclick"))


def _is_named_a_panel(element: Any) -> bool:
    return bool(_PANEL.search(f"{element.get('class', '')} {element.get('id', '')}".lower()))
