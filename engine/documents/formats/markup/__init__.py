"""From HTML to a document. Web pages are HTML already, and the readers of Word, ODT and slides write it."""

import re
from html import escape
from typing import Any

import lxml.html
from lxml import etree

from engine.documents.document import Document
from engine.documents.formats import markdown, marks
from engine.documents.formats.markup import signs, tables
from engine.documents.formats.markup.converter import Converter

_SEAM = re.compile(r"</(b|del|sup|sub)><\1>")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def document(body: Any, title: str = "", margins: Any = None) -> Document:
    """`margins` holds the headers and footers, of which each paragraph is given once."""
    notes: list[str] = []
    found = markdown.sections(text(body, notes), title)
    if margins is not None:
        found.sections.append(marks.margin_section(text(margins, notes).split("\n\n")))
    found.notes += notes
    return found


def text(tree: Any, notes: list[str]) -> str:
    """The tree as Markdown. What cannot be written is added to the notes."""
    tables.sort_out(tree)
    signs.spell_out(tree, notes)
    etree.strip_tags(tree, "span")  # Spaces are only joined within one piece of text.
    return marks.usual_boxes(Converter().convert(lxml.html.tostring(tree, encoding="unicode", with_tail=False)))


def parsed(html: str) -> Any:
    """For HTML that a reader has written. An editor may cut one word into several runs, which are joined here."""
    joined = 1
    while joined:
        html, joined = _SEAM.subn("", html)
    parser = lxml.html.HTMLParser(huge_tree=True)
    return lxml.html.document_fromstring(f"<html><body>{_CONTROL.sub(' ', html)}</body></html>", parser).body


def styled(html: str, *, bold: bool = False, struck: bool = False, shift: float = 0, link: str = "") -> str:
    """A run of text. `shift` is above 0 if it is raised, and below 0 if it is lowered."""
    for tag, applies in {"b": bold, "sup": shift > 0, "sub": shift < 0, "del": struck}.items():
        html = f"<{tag}>{html}</{tag}>" if applies and html else html
    return f'<a href="{escape(link)}">{html}</a>' if link else html


def picture(description: str) -> str:
    return f'<img alt="{escape(description)}">' if description else "<img>"
