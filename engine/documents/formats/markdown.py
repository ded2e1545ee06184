"""Markdown, cut at its headings. HTML and DOCX come through here too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyromark

from engine.documents.document import Document, decode_with_notes
from engine.documents.formats import Report, notes
from engine.documents.jobs import Passage, Read
from engine.documents.tables import pipes
from engine.documents.tables.parts import parts_of

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.MULTILINE)
_LINE_BREAK = re.compile(r"\\?\n[> \t]*")
_COMMENT = re.compile(rb"<!--.*?(-->|\Z)", re.DOTALL)
_SIGNS = re.compile(r"^#+|\s#+$")
_LONGEST_HEADING = 400
"""In characters, with its markup. A longer one is read as text."""


class _Heading(NamedTuple):
    level: int
    text: str
    begins: int
    """The first byte of its first line."""
    ends: int
    opens_document: bool = False


def read(job: Read, progress: Report) -> Document:
    text, on_encoding = decode_with_notes(job.content, job.charset)
    title = None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[1])
    shown = _without_comments(text) if "<!--" in text else text
    document = sections(with_plain_headers(shown), title[1] if title else "")
    document.notes += [*on_encoding, *([notes.COMMENTS] if shown != text else [])]
    return document


def _without_comments(text: str) -> str:
    """No reader sees them, unless they stand in code."""
    source, start = text.encode(), 0
    written: list[bytes] = []
    for event, place in pyromark.events_with_range(text):
        match event:
            case {"Start": "HtmlBlock"} | {"InlineHtml": _}:
                written += (source[start : place["start"]], _COMMENT.sub(b"", source[place["start"] : place["end"]]))
                start = place["end"]
    return b"".join([*written, source[start:]]).decode()


def with_plain_headers(text: str) -> str:
    """Markdown has exactly one header row, so authors leave it empty, or go on with the header in the rows below."""
    source, start = text.encode(), 0
    written: list[str] = []
    for event, place in pyromark.events_with_range(text, options=pyromark.Options.ENABLE_TABLES) if "|" in text else ():
        match event:
            case {"Start": {"Table": _}}:
                table = pipes.parsed(source[place["start"] : place["end"]].decode().rstrip().split("\n"))
                if any([line.number for line in part.header] != [0] for part in parts_of(table)):
                    written += (source[start : place["start"]].decode(), pipes.written(table), "\n")
                    start = place["end"]
    return "".join([*written, source[start:].decode()])


def sections(text: str, title: str = "") -> Document:
    """A top heading with which the text begins is its title, unless it has one."""
    source = text.encode()
    headings = list(_headings(text, source))
    top = [heading for heading in headings if heading.level == 1]
    if not title and len(top) == 1 and top[0].opens_document:
        title = top[0].text
    found, start = [], 0
    above: dict[int, str] = {}
    for level, heading, begins, ends, _ in [*headings, _Heading(0, "", len(source), 0)]:
        body = source[start:begins].decode().strip()
        if not body and above and level <= max(above):  # A heading with nothing under it is all there is to say.
            body = above[max(above)]
        found.append(Passage(" > ".join(each for each in above.values() if each and each != title), body))
        above = {depth: each for depth, each in above.items() if depth < level} | {level: heading}
        start = ends
    return Document(found, title)


def _headings(text: str, source: bytes) -> Iterator[_Heading]:
    for number, (event, place) in enumerate(pyromark.events_with_range(text)):
        match event:
            case {"Start": {"Heading": {"level": str(level)}}}:
                markup = _markup(source[place["start"] : place["end"]].decode())
                if len(markup) <= _LONGEST_HEADING:
                    begins = source.rfind(b"\n", 0, place["start"]) + 1
                    yield _Heading(int(level[1]), _plain(markup), begins, place["end"], number == 0)


def _markup(heading: str) -> str:
    """Its content on one line: without its underline or its "#" signs, and without the ">" of a quote around it."""
    content, _, last = heading.rstrip().rpartition("\n")
    if content:
        return _LINE_BREAK.sub(" ", content).strip()
    return _SIGNS.sub("", last).strip()


def _plain(markup: str) -> str:
    """It is parsed apart from the document's link definitions, so "[1.0]" in a changelog keeps its brackets."""
    text = ""
    for event in pyromark.events(f"# {markup}"):
        match event:
            case {"Text": str(piece)} | {"Code": str(piece)}:
                text += piece
    return " ".join(text.rstrip("¶# ").split())
