"""Web pages: their main text, and the links that a crawl may follow."""

from contextlib import suppress
from urllib.parse import urljoin

import trafilatura

from engine.documents.document import Document, decode
from engine.documents.formats import Report, markdown
from engine.documents.jobs import Read

MOST_LINKS = 5000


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
    for menu in tree.xpath("//nav"):  # On a page with little text, the library would keep it.
        menu.drop_tree()
    for question in tree.xpath("//details/summary | //button[@aria-expanded][contains(., '?')]"):
        question.tag = "span" if question.xpath("ancestor::h2 | ancestor::h3 | ancestor::h4") else "h4"
        question.attrib.clear()
    text = trafilatura.extract(
        tree, output_format="markdown", include_links=True, include_comments=False, favor_recall=True
    )
    document = Document([]) if "noindex" in robots or "none" in robots.split() else markdown.sections(text or "", title)
    document.links = [] if "nofollow" in robots or not job.url else links[:MOST_LINKS]
    return document


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""
