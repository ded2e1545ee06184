"""Writes into each paragraph and run what Word takes from styles and counters, and removes what is hidden."""

import re
from typing import Any

from engine.documents.formats import marks, notes
from engine.documents.formats.backdrop import Backdrop
from engine.documents.formats.docx.backdrops import Backdrops
from engine.documents.formats.docx.elements import M, Properties, Styles, W, is_on, new, properties, replace, run
from engine.documents.formats.docx.numbering import Numbering

STYLE_MAP = "\n".join(f"p.Level{level} => h{min(level + 1, 6)}:fresh" for level in range(10))
"""For the styles that `resolve` gives to the title, which is level 0, and to headings."""

_FIELD_PARTS = (f"{W}fldChar", f"{W}instrText", f"{W}rPr")


def resolve(part: Any, styles: Styles, numbering: Numbering, backdrops: Backdrops, left_out: list[str]) -> None:
    for row in part.findall(f".//{W}tr/{W}trPr/{W}hidden/../.."):
        if is_on(properties(row.find(f"{W}trPr")), "hidden"):
            left_out.append(notes.HIDDEN)
            replace(row)
    for paragraph in list(part.iter(f"{W}p")):
        if not _is_within(paragraph, part):  # It was in the text box of a hidden run.
            continue
        settings = paragraph.find(f"{W}pPr")
        own = properties(settings)
        inherited = styles.of(own.get("pStyle", ""), "rPr")
        found = styles.of(own.get("pStyle", ""), "pPr") | own
        backdrop = backdrops.of(paragraph, found)
        for each in list(paragraph.iter(f"{W}r", f"{M}r")):
            if next(each.iterancestors(f"{W}p"), None) is paragraph:
                _resolve_run(each, inherited, styles, backdrop, left_out)
        mark = inherited | properties(paragraph.find(f"{W}pPr/{W}rPr"))
        has_text = any(each.text for each in paragraph.iter(f"{W}t"))
        if not has_text and is_on(mark, "vanish", "del", "moveFrom"):
            replace(paragraph)
            continue
        label = numbering.next(found)
        explicit = new("pPr", *paragraph.findall(f"{W}pPr/{W}rPr"))
        if (level := _heading_level(found, styles)) is not None:
            explicit.append(new("pStyle", val=f"Level{level}"))
        elif label == "":
            explicit.append(new("numPr", new("ilvl", val=found.get("ilvl", "0")), new("numId", val=found["numId"])))
        if settings is not None:
            paragraph.remove(settings)
        paragraph[:0] = [explicit, run(f"{label} ")] if label else [explicit]


def _resolve_run(element: Any, inherited: Properties, styles: Styles, backdrop: Backdrop, left_out: list[str]) -> None:
    own = properties(settings := element.find(f"{W}rPr"))
    found = inherited | styles.of(own.get("rStyle", ""), "rPr") | own
    if not found:
        return
    is_white = found.get("color", "").lower() == "ffffff" and not is_on(found, "shd", "highlight")
    if is_on(found, "vanish") or (is_white and backdrop == Backdrop.WHITE and element.find(f"{W}t") is not None):
        for child in [child for child in element if child.tag not in _FIELD_PARTS]:
            if "".join(child.itertext()).strip() or child.tag == f"{W}drawing":
                left_out.append(notes.HIDDEN)
            element.remove(child)
    elif is_white and backdrop == Backdrop.UNKNOWN and element.findtext(f"{W}t", "").strip():
        left_out.append(notes.WHITE)
    for text in element.iterfind(f"{W}t"):
        text.text = marks.symbols(text.text or "", found.get("rFonts", ""))
    explicit = new("rPr", *(new(name) for name in ("b", "i") if is_on(found, name)))
    if is_on(found, "strike", "dstrike"):
        explicit.append(new("strike"))
    # Editors also move whole words by a point or so, which means nothing.
    lift = float(re.sub(r"[^\d.-]", "", found.get("position", "")) or 0)
    is_moved = abs(lift) >= 3 and "".join(element.itertext()).strip().isdigit()
    if shift := ("superscript" if lift > 0 else "subscript") if is_moved else found.get("vertAlign"):
        explicit.append(new("vertAlign", val=shift))
    if settings is not None:
        element.remove(settings)
    element.insert(0, explicit)


def _heading_level(found: Properties, styles: Styles) -> int | None:
    name = styles.name(found.get("pStyle", ""))
    if heading := re.fullmatch(r"title|heading ?([1-9])", name):
        return int(heading[1] or 0)
    return int(found["outlineLvl"]) + 1 if found.get("outlineLvl") in tuple("012345678") else None


def _is_within(element: Any, root: Any) -> bool:
    return any(each is root for each in element.iterancestors())
