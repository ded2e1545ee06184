"""Web pages: their main text, and the links that a crawl may follow."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import trafilatura
from lxml.html import tostring
from markdownify import markdownify

from engine.documents.document import Document, decode
from engine.documents.formats import Report, markdown
from engine.documents.jobs import Read

MOST_LINKS = 5000

_AROUND_THE_TEXT = """//head | //script | //style | //noscript | //template | //svg | //button | //select
    | //dialog | //nav | //footer
    | (//header | //aside)[not(ancestor::main or ancestor::article or ancestor::*[@role='main'] or .//h1)]
    | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='dialog' or @role='search']
    | //div[contains(concat(@id, @class), 'cookie')][not(.//h1 or .//main or ancestor::main)][string-length() < 999]"""
_OPENERS = """//details/summary | (//h2 | //h3 | //h4)//button
    | //*[@aria-expanded][contains(., '?') or contains(., '？')][string-length() < 300]"""


def read(job: Read, progress: Report) -> Document:
    page = decode(job.content, job.charset)
    tree = trafilatura.load_html(page if "<html" in page.lower() else f"<html><body>{page}")
    if tree is None:
        return Document([])
    robots = " ".join(tree.xpath("//meta[@name='robots' or @name='ROBOTS']/@content")).lower() if job.url else ""
    base = _absolute(job.url or "", "".join(tree.xpath("//base/@href")[:1]))
    for anchor in tree.xpath("//a[@href]"):
        anchor.set("href", _absolute(base, anchor.get("href")))
    links = list(dict.fromkeys(map(str, tree.xpath("//a[not(contains(@rel, 'nofollow'))]/@href"))))
    title = " ".join(tree.findtext(".//title", "").split())
    document = Document([]) if re.search("noindex|none$", robots) else markdown.sections(_main_text(tree), title)
    document.links = [] if re.search("nofollow|none$", robots) or not job.url else links[:MOST_LINKS]
    return document


def to_markdown(html: str) -> str:
    options: dict[str, Any] = {"escape_underscores": False, "escape_asterisks": False, "table_infer_header": True}
    return markdownify(html, heading_style="ATX", bullets="-", strip=["img"], wrap=True, wrap_width=10**9, **options)


def _main_text(tree: Any) -> str:
    _open_accordions(tree)
    for element in tree.xpath(_AROUND_THE_TEXT):
        element.drop_tree()
    marked = [each for each in tree.xpath("//main | //*[@role='main']") if _text(each)]
    content = max(marked, key=lambda each: len(_text(each))) if marked else _found_content(tree)
    for block in content.xpath(".//ul | .//ol | .//dl | .//table"):
        links = block.xpath(".//a[contains(@href, '#')]" if marked else ".//a[@href]")
        # This block is a menu.
        if len(links) > 2 and sum(len(_text(link)) for link in links) > len(_text(block)) * 0.8:
            block.drop_tree()
    return to_markdown(tostring(content, encoding="unicode", with_tail=False))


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


def _open_accordions(tree: Any) -> None:
    """The buttons of an accordion are a help page's questions, so they become headings."""
    for opener in tree.xpath(_OPENERS):
        opener.tag = "span" if opener.xpath("ancestor::h2 | ancestor::h3 | ancestor::h4 | .//h2 | .//h3") else "h4"


def _text(element: Any) -> str:
    return " ".join(element.text_content().split())


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""
