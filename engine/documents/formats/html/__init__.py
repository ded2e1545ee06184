"""Web pages: their main text, and the links that a crawl may follow."""

import re
from contextlib import suppress
from copy import deepcopy
from typing import Any
from urllib.parse import urljoin

import trafilatura
from lxml import etree

from engine.documents.document import Document, check_tags, decode, unreadable
from engine.documents.formats import Report, markup, notes
from engine.documents.formats.html import panels, styles
from engine.documents.jobs import FindStyleSheets, Read, StyleSheets

MOST_LINKS = 5000
MOST_STYLE_SHEETS = 50

_IN_THE_TEXT = "ancestor::main or ancestor::article or ancestor::*[@role='main']"
_A_CHOICE = """ancestor::td or ancestor::fieldset or ancestor::*[@role='radiogroup'] or @role='radio' or @aria-pressed
    or (. | ..)/@class[contains(., 'size') or contains(., 'variant') or contains(., 'swatch')][not(contains(., ':'))]"""
# Each is a query of its own, since libxml2 takes quadratic time for the union of two.
_NO_TEXT = (
    *(f"//{tag}" for tag in ("head", "script", "style", "noscript", "template", "datalist", "nav")),
    f"//button[not({_A_CHOICE})]",
    "//*[@class='katex-html']",
    "//*[@role='navigation' or @role='search' or @role='tablist'][not(.//p)]",
    "//div[contains(concat(@id, @class), 'cookie')][not(.//h1 or .//main or ancestor::main)][string-length() < 999]",
)
_AROUND_THE_TEXT = f"""//*[self::dialog or @role='banner' or @role='contentinfo' or @role='dialog'
    or ((self::header or self::footer or self::aside) and not({_IN_THE_TEXT} or .//h1))]"""
_DOWNLOAD = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|zip)($|[?#])", re.IGNORECASE)
_DEEPEST = 250
"""A little deeper, the parser silently drops the rest of the page."""
_FEWEST_LEFT_OUT = 30
"""So many characters around the main text, links aside, are worth a note."""


def style_sheets(job: FindStyleSheets) -> StyleSheets:
    tree = _tree(job.content, job.charset)
    links = [] if tree is None else styles.links(tree)[:MOST_STYLE_SHEETS]
    return StyleSheets({link: _absolute(_base(tree, job.url), link) for link in links})


def read(job: Read, progress: Report) -> Document:
    if (tree := _tree(job.content, job.charset)) is None:
        return Document([])
    if tree.xpath("/*" * _DEEPEST):
        raise unreadable(f"Its tags are nested over {_DEEPEST} deep. Probably some are never closed.")
    robots = " ".join(tree.xpath("//meta[@name='robots' or @name='ROBOTS']/@content")).lower() if job.url else ""
    base = _base(tree, job.url or "")
    lacks_a_sheet = styles.lacks_a_sheet(tree, job.style_sheets)
    styles.apply(tree, job.style_sheets)
    for anchor in tree.xpath("//a[@href][not(starts-with(@href, '#'))]"):
        anchor.set("href", _absolute(base, anchor.get("href")))
    links = list(
        dict.fromkeys(map(str, tree.xpath("//a[not(contains(@rel, 'nofollow') or starts-with(@href, '#'))]/@href")))
    )
    title = " ".join(tree.findtext(".//title", "").split())
    if re.search("noindex|none$", robots):
        document = Document([])
    else:
        document = _main_text(tree, title, is_upload=not job.url, lacks_a_sheet=lacks_a_sheet)
    document.links = [] if re.search("nofollow|none$", robots) or not job.url else links[:MOST_LINKS]
    return document


def _tree(content: bytes, charset: str | None) -> Any:
    check_tags(content)
    page = decode(content, charset)
    return trafilatura.load_html(page if "<html" in page.lower() else f"<html><body>{page}")


def _base(tree: Any, url: str) -> str:
    return _absolute(url, "".join(tree.xpath("//base/@href")[:1]))


def _main_text(tree: Any, title: str, *, is_upload: bool, lacks_a_sheet: bool) -> Document:
    panels.open_or_remove(tree)
    for query in _NO_TEXT:
        for element in tree.xpath(query):
            element.drop_tree()
    all_text = len(_without_links(tree))
    for element in tree.xpath(_AROUND_THE_TEXT):
        element.drop_tree()
    marked = [each for each in tree.xpath("//main | //*[@role='main']") if _text(each)]
    content = max(marked, key=lambda each: len(_text(each))) if marked else _found_content(tree)
    left_out = [notes.HIDDEN] if content.xpath(f".//@{panels.LEFT_OUT}") else []
    # Every page of a site has the same frame, so there it is no news.
    if is_upload and all_text - len(_without_links(content)) >= _FEWEST_LEFT_OUT:
        left_out.append("What stands around the main text, such as the page's header and footer, was left out.")
    for block in content.xpath(".//*[self::ul or self::ol or self::dl or self::table[not(.//th)]]"):
        links = block.xpath(".//a[contains(@href, '#')]" if marked else ".//a[@href]")
        is_menu = len(links) > 2 and sum(len(_text(link)) for link in links) > len(_text(block)) * 0.8
        has_figures = is_menu and any(map(str.isdigit, _without_links(block)))
        if is_menu and not has_figures and not any(_DOWNLOAD.search(link.get("href")) for link in links):
            left_out += ["Lists of links, such as menus, were left out."] * is_upload
            block.drop_tree()
    if lacks_a_sheet and content.xpath("boolean(.//*[@class or @id])"):  # A sheet hides text by these.
        left_out.append(notes.STYLE_SHEET)
    elif content.xpath(f"boolean(.//@{styles.WHITE})"):
        left_out.append(notes.WHITE)
    _keep_apart(content)
    document = markup.document(content, title)
    document.notes += left_out
    return document


def _keep_apart(content: Any) -> None:
    """A style sheet parts what the markup joins, as in `6<span class="cents">99</span>`."""
    for span in content.xpath(".//span[@class][not(ancestor::pre or ancestor::code)]"):
        first, before = span.text_content()[:1], span.getprevious()
        if before is None or before.tail:
            last = ((span.getparent().text if before is None else before.tail) or "")[-1:]
            is_joined = last.isdigit() and first.isdigit()
        else:
            is_joined = before.get("class") != span.get("class") and before.text_content()[-1:].isalnum()
        if is_joined and (first.isdigit() or first.isupper()):
            span.text = f" {span.text or ''}"


def _without_links(element: Any) -> str:
    """Its letters, without spaces."""
    etree.strip_elements(copy := deepcopy(element), "a", with_tail=False)
    return "".join(copy.text_content().split())


def _found_content(tree: Any) -> Any:
    """The element around the paragraphs that trafilatura keeps. Its own output lacks many headings and tables."""
    kept = " ".join((trafilatura.extract(tree, include_comments=False, favor_recall=True, fast=True) or "").split())
    paragraphs = [p for p in tree.iter("p") if len(text := _text(p)) > 40 and text[:40] in kept]
    if sum(len(_text(p)) for p in paragraphs) * 2 > len(kept):
        around_the_last = set(paragraphs[-1].iterancestors())
        for element in paragraphs[0].iterancestors():
            if element in around_the_last and element.xpath(".//h1" if tree.xpath("//h1") else ".//h2 | .//h3"):
                return element
    return next(tree.iter("body"), tree)


def _text(element: Any) -> str:
    return " ".join(element.text_content().split())


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""
