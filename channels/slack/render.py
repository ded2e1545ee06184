"""Markdown to mrkdwn, the format that every Slack server takes and in which escaping is known to stop a ping.

Text is held as pieces, each short and valid by itself, so that a part can end between any two.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any
from urllib.parse import quote

from channels.markdown import parse

LIMIT = 4_000
"""What chat.update takes. Beyond it chat.postMessage would split a text by itself, at any place."""

_PIECE = 1_500
_LONGEST_URL = 2_000
_WIDEST_PADDING = 40
_DEEPEST_INDENT = 40
_WORDS = re.compile(r".{1,300}\Z|.{1,299}\s|.{1,300}", re.DOTALL)  # Escaped, 300 characters fit a piece.
_LINKABLE = re.compile(r"https?://|mailto:|tel:", re.IGNORECASE)  # <!here|label> is a link in form, and pings.
_MARKS = {"Strong": "*", "Heading": "*", "Emphasis": "_", "Strikethrough": "~"}
_BLOCKS = {"Paragraph", "Heading", "BlockQuote", "CodeBlock", "List", "Table", "Rule"}
_LEAVES = {"Text", "Code", "Break", "Rule"}
_DEEPEST_NESTING = 50

Line = list[str]
"""A line's pieces. A code block is one line with one piece for each part that it needs."""


@dataclass
class _Node:
    kind: str
    value: Any = None
    children: list["_Node"] = field(default_factory=list)


def render(markdown: str) -> list[str]:
    lines = _lines(_tree(markdown), "", "")
    if not any(piece.strip() for line in lines for piece in line):
        lines = [_text(markdown)]  # Nothing but syntax, such as a lone "#".
    runs = (run for line in lines for run in _pack([*line, "\n"], LIMIT))
    return [part.strip("\n") for part in _pack(runs, LIMIT) if part.strip()]


def _tree(markdown: str) -> list[_Node]:
    stack = [_Node("Document")]
    for name, value in parse(markdown):
        if name.startswith("/"):
            stack.pop()
            continue
        if len(stack) > _DEEPEST_NESTING:
            return [_Node("Text", markdown)]
        node = _Node("Text", "☑ " if value else "☐ ") if name == "Task" else _Node(name, value)
        stack[-1].children.append(node)
        if node.kind not in _LEAVES:
            stack.append(node)
    return stack[0].children


def _lines(nodes: list[_Node], first: str, indent: str, *, tight: bool = False) -> list[Line]:
    """`first` stands before the first line, as a bullet does, and `indent` before the others."""
    blocks: list[_Node] = []
    for node in nodes:
        if node.kind in _BLOCKS:
            blocks.append(node)
        elif blocks and blocks[-1].kind == "Run":
            blocks[-1].children.append(node)
        else:
            blocks.append(_Node("Run", None, [node]))
    lines: list[Line] = []
    for block in blocks:
        if lines and not tight:
            lines.append([indent.rstrip()])
        lines += _block(block, indent if lines else first, indent)
    return lines or [[first.rstrip()]]


def _block(node: _Node, first: str, indent: str) -> list[Line]:
    match node.kind:
        case "BlockQuote" if "&gt;" not in indent:  # Slack has one level of quotes, at the start of a line.
            return _lines(node.children, f"&gt; {first}", f"&gt; {indent}")
        case "BlockQuote":
            return _lines(node.children, first, indent)
        case "List":
            lines: list[Line] = []
            deeper = indent + "    " if len(indent) < _DEEPEST_INDENT else indent
            for place, item in enumerate(node.children):
                bullet = "• " if node.value is None else f"{node.value + place}. "
                lines += _lines(item.children, (indent if place else first[:100]) + bullet, deeper, tight=True)
            return lines
        case "CodeBlock" | "Table":
            code = _plain(node) if node.kind == "CodeBlock" else _table(node)
            return [*([[first]] if first != indent else []), *([block] for block in _fenced(code))]
        case "Rule":
            return [[first, "──────────"]]
    lines = [[first]]
    for piece in _inline(node, ""):
        if piece == "\n":
            lines.append([indent])
        else:
            lines[-1].append(piece)
    return lines[:-1] if lines[-1] == [indent] else lines


def _inline(node: _Node, marks: str) -> list[str]:
    """A line break is a piece of its own, since no style may span one."""
    match node.kind:
        case "Text":
            return _text(node.value)
        case "Break":
            return ["\n"]
        case "Code":
            return _text(node.value) if "`" in node.value else _wrap(_text(node.value), "`", "`")
        case "Link":
            return _link(node)
    mark = _MARKS.get(node.kind, "")
    pieces = [piece for child in node.children for piece in _inline(child, marks + mark)]
    return pieces if mark in marks else _wrap(pieces, mark, mark)


def _link(node: _Node) -> list[str]:
    address = node.value.url
    url = _escape(re.sub(r"[\s|<>`]", lambda found: quote(found[0]), address))
    if not _LINKABLE.match(url) or len(url) > _LONGEST_URL:
        return _text(_plain(node))
    label = "".join(map(_plain, node.children)).replace("\n", " ")
    pieces = _wrap(_text(label), f"<{url}|", ">") if label.strip() and label != address else [f"<{url}>"]
    return pieces + _text(_title(node))


def _plain(node: _Node) -> str:
    if node.kind in ("Text", "Code"):
        return str(node.value)
    text = " " if node.kind == "Break" else "".join(map(_plain, node.children))
    if node.kind == "Link":
        url = node.value.url
        return (text if url in ("", text) else f"{text} ({url})") + _title(node)
    return text


def _title(link: _Node) -> str:
    return f" ({link.value.title})" if link.value.title else ""


def _table(node: _Node) -> str:
    rows = [[_plain(cell) for cell in row.children] for row in node.children]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip_longest(*rows, fillvalue="")]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _fenced(code: str) -> Iterator[str]:
    pieces = _text(re.sub("(?<=``)(?=`)", "\u200b", code))  # Three backticks would end the block.
    room = LIMIT - len("```\n\n```\n")
    lines = (run for line in _split_after_breaks(pieces) for run in _pack(line, room))
    return ("```\n" + block.strip("\n") + "\n```" for block in _pack(lines, room) if block.strip())


def _split_after_breaks(pieces: list[str]) -> Iterator[list[str]]:
    start = 0
    for end, piece in enumerate(pieces, 1):
        if piece == "\n" or end == len(pieces):
            yield pieces[start:end]
            start = end


def _wrap(pieces: list[str], opening: str, closing: str) -> list[str]:
    """Slack sees a style only if its marks touch the words."""
    wrapped = []
    for line in _split_after_breaks(pieces):
        broken = line[-1] == "\n"
        for run in _pack(line[:-1] if broken else line, _PIECE):
            words = run.strip()
            wrapped.append(run.replace(words, opening + words + closing, 1) if words else run)
        wrapped += ["\n"] * broken
    return wrapped


def _text(text: str) -> list[str]:
    pieces = [_escape(words) for line in text.split("\n") for words in (*_WORDS.findall(line), "\n")]
    return pieces[:-1]


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _pack(pieces: Iterable[str], limit: int) -> Iterator[str]:
    """Join as many pieces as fit, again and again."""
    run = ""
    for piece in pieces:
        if run and len(run) + len(piece) > limit:
            yield run
            run = ""
        run += piece
    if run:
        yield run
