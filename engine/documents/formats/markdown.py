"""Markdown, cut at its headings. HTML and DOCX come through here too."""

import re

from markdown_it import MarkdownIt

from engine.documents.document import Document, decode
from engine.documents.formats import Report
from engine.documents.jobs import Passage, Read

_BLOCKS = MarkdownIt().disable("inline")
_INLINE = MarkdownIt()
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.MULTILINE)
_LONGEST_HEADING = 200


def read(job: Read, progress: Report) -> Document:
    text, title = decode(job.content, job.charset), None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[1])
    return sections(text, title[1] if title else "")


def sections(text: str, title: str = "") -> Document:
    """A top heading with which the text begins is its title, unless it has one."""
    lines, tokens = text.split("\n"), _BLOCKS.parse(text)
    headings = [
        (int(token.tag[1]), _plain(tokens[place + 1].content), token.map[0], token.map[1])
        for place, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and len(tokens[place + 1].content) <= _LONGEST_HEADING * 2
    ]
    if not title and headings and tokens[0].tag == "h1" and sum(level == 1 for level, *_ in headings) == 1:
        title = headings[0][1]
    found, start = [], 0
    above: dict[int, str] = {}
    for level, heading, begins, ends in [*headings, (0, "", len(lines), 0)]:
        body = "\n".join(lines[start:begins]).strip()
        if not body and above and level <= max(above):  # A heading with nothing under it is all there is to say.
            body = above[max(above)]
        found.append(Passage(" > ".join(each for each in above.values() if each and each != title), body))
        above = {depth: each for depth, each in above.items() if depth < level} | {level: heading}
        start = ends
    return Document(found, title)


def _plain(heading: str) -> str:
    pieces = _INLINE.parseInline(heading)[0].children or ()
    text = "".join(piece.content or " " * piece.type.endswith("break") for piece in pieces if "html" not in piece.type)
    return " ".join(text.rstrip("¶# ").split())
