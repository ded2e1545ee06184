"""What a page's CSS does to its meaning: it hides, strikes out, raises and lowers."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

from engine.documents import css_imports
from engine.documents.formats.backdrop import Backdrop
from engine.documents.formats.html import white_text

HIDDEN = "data-hidden"
"""The attribute that `apply` gives to each element that is not shown."""
WHITE = "data-white-text"
"""The one for an element whose text is white, with no colour behind it."""

_Style = dict[str, str]

_RELEVANT = re.compile(
    "display|visibility|text-decoration|vertical-align|font-size|color|background|text-shadow|position", re.IGNORECASE
)
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "invisible", "u-hidden", "display-none"}
_SHOWN_ON_SOME_SCREENS = re.compile(r"\bd-(sm|md|lg|xl|xxl)-(?!none)|\S:(block|flex|inline|grid|table|visible)")
_OLD_PRICE = re.compile(
    r"(?<![a-z:])(line-through|strike(-?through|d)?|(old|was|compare|compare-at)[-_]*price|price[-_]+(old|was|compare))"
    r"(?![a-z])",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"0+(\.0+)?(px|pt|r?em|%)?")
_CLASS = re.compile(r"[.#][\w-]+")
_GROUPS = ("media", "supports", "layer", "container")
_SHEETS = "//*[self::style or self::link[@rel='stylesheet'][@href]][not(@media='print' or ancestor::noscript)]"
_SHIFTS = {"super": "sup", "sub": "sub"}


class _Element(cssselect2.ElementWrapper):  # type: ignore[misc]
    @property
    def previous_siblings(self) -> Iterator[Any]:
        """The library keeps all of them for each element, which takes a gigabyte in a long list."""
        sibling = self
        while (sibling := sibling.previous) is not None:
            yield sibling


def links(tree: Any) -> list[str]:
    """The addresses of its style sheets, as the page writes them."""
    sheets = tree.xpath(_SHEETS)
    found = ([each.get("href")] if each.tag == "link" else css_imports.addresses(each.text or "") for each in sheets)
    return [address for addresses in found for address in addresses if css_imports.may_hide(address)]


def lacks_a_sheet(tree: Any, linked: Mapping[str, str]) -> bool:
    return any(address not in linked or css_imports.addresses(linked[address]) for address in links(tree))


def apply(tree: Any, linked: Mapping[str, str]) -> None:
    """Afterwards tags and attributes say all that the styles said. `linked` has the texts for some of `links`."""
    matcher, switched = _rules(tree, linked)
    found = {}
    for wrapped in _Element.from_html_root(tree).iter_subtree():
        element = wrapped.etree_element
        style = _implied(element)
        for *_, pseudo, (declared, names) in matcher.match(wrapped):
            # Where another rule shows the same class, the reader can open it, or sees it on another screen.
            if not pseudo:
                style |= {} if declared.get("display") == "none" and names & switched else declared
            elif pseudo in ("before", "after") and white_text.paints(declared):
                style["background-image"] = pseudo
        found[element] = style | _declared(element.get("style", ""))
    white = dict(white_text.find(tree, found))
    for element, style in found.items():
        is_faded = element.get("style") and not len(element) and _NOTHING.fullmatch(style.get("font-size", "1"))
        is_faded = is_faded or white.get(element) == Backdrop.WHITE
        if element in white:
            element.set(WHITE, "")
        if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse") or is_faded:
            element.set(HIDDEN, "gone" if style.get("display") == "none" else "blank")
        if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
            _wrap_text(element, "del")
        if element.tag == "span" and (tag := _SHIFTS.get(style.get("vertical-align", ""))):
            element.tag = tag


def _implied(element: Any) -> _Style:
    """What `hidden` and the classes of the usual frameworks mean."""
    classes, style = element.get("class", ""), {}
    if element.get("hidden") not in (None, "until-found"):
        style["display"] = "none"
    if classes and _HIDING_CLASSES & set(classes.split()) and not _SHOWN_ON_SOME_SCREENS.search(classes):
        style["display"] = "none"
    # Such a class is also put on the box around both prices.
    if _OLD_PRICE.search(classes) and len(re.findall(r"\d[\d.,]*", element.text_content())) < 2 and len(element) < 3:
        style["text-decoration"] = "line-through"
    return style


def _rules(tree: Any, linked: Mapping[str, str]) -> tuple[Any, set[str]]:
    """The rules that always hold, and the classes and ids that some rule shows."""
    matcher, switched = cssselect2.Matcher(), set()
    for sheet in tree.xpath(_SHEETS):
        is_linked = sheet.tag == "link"
        css = linked.get(sheet.get("href"), "") if is_linked else css_imports.filled_in(sheet.text or "", linked)
        always = sheet.get("media", "all") in ("all", "screen")
        rules, names = (_parsed_once if is_linked else _parsed)(css, always=always)
        switched |= names
        for compiled, declared, own_names in rules:
            # Themes keep whole sections invisible until they are scrolled into view.
            declared = {name: value for name, value in declared.items() if not (is_linked and name == "visibility")}
            matcher.add_selector(compiled, (declared, own_names))
    return matcher, switched


def _parsed(css: str, *, always: bool) -> tuple[list[tuple[Any, _Style, set[str]]], set[str]]:
    rules, switched = [], set()
    for rule, holds in _flat(tinycss2.parse_stylesheet(css, True, True), always=always):
        if not (declared := _declared(tinycss2.serialize(rule.content))):
            continue
        for selector in tinycss2.serialize(rule.prelude).split(","):
            names = set(_CLASS.findall(re.split(r"[\s>+~]", selector.strip())[-1]))
            is_plain = holds and _CLASS.fullmatch(selector.strip())
            if declared.get("display", "none") != "none" and not is_plain:
                switched |= names
            with suppress(cssselect2.SelectorError):
                rules += [(each, declared, names) for each in cssselect2.compile_selector_list(selector) if holds]
    return rules, switched


_parsed_once = lru_cache(50)(_parsed)
"""All pages of a site link the same sheets."""


def _flat(rules: list[Any], *, always: bool) -> Iterator[tuple[Any, bool]]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule, always
        elif rule.type == "at-rule" and rule.content and rule.lower_at_keyword in _GROUPS:
            holds = rule.lower_at_keyword == "layer" or tinycss2.serialize(rule.prelude).strip() in ("screen", "all")
            yield from _flat(tinycss2.parse_rule_list(rule.content, True, True), always=always and holds)


def _declared(css: str) -> _Style:
    if not _RELEVANT.search(css):
        return {}
    found = (each for each in tinycss2.parse_blocks_contents(css) if each.type == "declaration")
    return {d.lower_name: tinycss2.serialize(d.value).strip().lower() for d in found if _RELEVANT.match(d.lower_name)}


def _wrap_text(element: Any, tag: str) -> None:
    if element.tag in ("table", "thead", "tbody", "tr", "ul", "ol", "html"):
        for child in element.iterchildren("*"):
            _wrap_text(child, tag)
    else:
        wrapper = element.makeelement(tag)
        wrapper.text, element.text = element.text, None
        wrapper.extend(list(element))
        element.append(wrapper)
