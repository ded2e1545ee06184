"""The numbers of clauses and lists. A file holds only the rules for them, and Word counts when it shows it."""

import re
from collections import defaultdict
from typing import Any

from engine.documents.formats import marks
from engine.documents.formats.docx.elements import Properties, Styles, W, is_on, properties, value

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


class Numbering:
    def __init__(self, part: Any, styles: Styles) -> None:
        self._styles = styles
        self._schemes = {each.get(f"{W}abstractNumId"): each for each in part.iter(f"{W}abstractNum")}
        self._lists = {each.get(f"{W}numId"): each for each in part.iter(f"{W}num")}
        self._known: dict[str, tuple[str, dict[int, Properties]]] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        """By scheme and level. Lists with one scheme count on from each other, unless one restarts."""

    def next(self, paragraph: Properties) -> str | None:
        """Counts the paragraph and gives its label. That is "" for a plain bullet, and None outside a list."""
        if (list_id := paragraph.get("numId", "")) not in self._lists:
            return None
        scheme, levels = self._levels(list_id)
        by_style = (depth for depth, level in levels.items() if level.get("pStyle", "-") == paragraph.get("pStyle"))
        depth = int(paragraph.get("ilvl") or next(by_style, 0))
        if (level := levels.get(depth)) is None:
            return None
        counts = self._counts[scheme]
        for above in range(depth):
            counts.setdefault(above, int(levels.get(above, {}).get("start", 1)))
        restart = level.pop("startOverride", None)
        counts[depth] = int(restart or (counts[depth] + 1 if depth in counts else level.get("start", "0")))
        for below in [each for each in counts if each > depth]:
            if depth < int(levels.get(below, {}).get("lvlRestart", below)):
                del counts[below]
        if level.get("numFmt") == "bullet":
            return marks.bullet(marks.symbols(level.get("lvlText", ""), level.get("font", "")))

        def numeral(place: re.Match[str]) -> str:
            other = int(place[1]) - 1
            style = levels.get(other, {}).get("numFmt", "")
            shown = "1" if is_on(level, "isLgl") else _NUMERALS.get(style, "1")
            return "" if style == "none" else marks.numeral(counts.get(other, 1), shown)

        return re.sub(r"%([1-9])", numeral, level.get("lvlText", "")).strip() or None

    def _levels(self, list_id: str) -> tuple[str, dict[int, Properties]]:
        if list_id not in self._known:
            numbered = self._lists[list_id]
            scheme = value(numbered, "abstractNumId")
            if style := value(self._schemes.get(scheme), "numStyleLink"):
                scheme = value(self._lists.get(self._styles.of(style, "pPr").get("numId")), "abstractNumId")
            rules = [*self._schemes.get(scheme, ()), *numbered.iter(f"{W}lvl")]
            levels = {int(each.get(f"{W}ilvl", 0)): _level(each) for each in rules if each.tag == f"{W}lvl"}
            for override in numbered.iter(f"{W}lvlOverride"):
                if start := value(override, "startOverride"):
                    levels.setdefault(int(override.get(f"{W}ilvl", 0)), {}).update(start=start, startOverride=start)
            self._known[list_id] = scheme, levels
        return self._known[list_id]


def _level(rule: Any) -> Properties:
    return properties(rule) | {"font": properties(rule.find(f"{W}rPr")).get("rFonts", "")}
