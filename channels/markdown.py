"""A reply's Markdown as a flat list of events, for adapters to render. It keeps the text that a parser would drop."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}", re.ASCII)
_NO_DEFINITION = "]\ufdd0:"
"""With a noncharacter in it, a line such as "[Note]: urgent" defines no link, and stays text."""


class Link(NamedTuple):
    url: str
    title: str


class Event(NamedTuple):
    """An element's start, its end (the same name after a "/"), or a leaf.

    | Name | Value |
    |---|---|
    | Text, Code | The text |
    | Break, Rule | |
    | Task | Whether it is done |
    | Paragraph, Heading, BlockQuote, Item, Strong, Emphasis, Strikethrough | |
    | Table, TableRow, TableCell | |
    | List | Its first number, or None |
    | CodeBlock | Its language, or "" |
    | Link | A `Link`. An image is one too |
    """

    name: str
    value: Any = None


def parse(markdown: str) -> list[Event]:
    events = list(_events(markdown))
    if "]:" not in markdown:
        return events
    return [Event(name, _restored(value)) for name, value in _events(_without_unused_definitions(markdown, events))]


def until(events: Iterator[Event], end: str) -> Iterator[Event]:
    for event in events:
        if event.name == end:
            return
        yield event


def _events(markdown: str) -> Iterator[Event]:
    source, cell_end = markdown.encode(), 0
    for raw, place in pyromark.events_with_range(markdown, options=_OPTIONS):
        name, value = _named(raw)
        if name in ("Start", "End"):
            tag, value = _named(value)
            name = tag if name == "Start" else f"/{tag}"
        match name:
            case "Text" | "Code" | "List":
                yield Event(name, value)
            case "SoftBreak" | "HardBreak":
                yield Event("Break")
            case "InlineHtml" if _BREAK.fullmatch(value):
                yield Event("Break")
            case "Html" | "InlineHtml":  # It may well be text, as in List<String>.
                yield Event("Text", _BREAK.sub("\n", value))
            case "HtmlBlock" | "/HtmlBlock":
                yield Event(name.replace("HtmlBlock", "Paragraph"))
            case "TaskListMarker":
                yield Event("Task", value)
            case "CodeBlock":
                info = _named(value)[1] or ""
                if info and not _LANGUAGE.fullmatch(info):  # It was meant to be read.
                    yield from (Event(name, ""), Event("Text", f"{info}\n"))
                else:
                    yield Event(name, info)
            case "Link" | "Image":
                scheme = "mailto:" if value["link_type"] == "Email" else ""
                yield Event("Link", Link(scheme + value["dest_url"], value["title"]))
            case "/Image":
                yield Event("/Link")
            case "Strikethrough" | "/Strikethrough" if not source.startswith(b"~~", place["start"]):
                yield Event("Text", "~")  # It means "about".
            case "TableHead":
                yield Event("TableRow")
            case "/TableHead" | "/TableRow":
                if surplus := source[cell_end : place["end"]].decode().strip("| \t\r\n"):  # Beyond the header's cells.
                    yield from (Event("TableCell"), Event("Text", surplus), Event("/TableCell"))
                yield Event("/TableRow")
            case _:
                cell_end = place["end"] if name == "/TableCell" else cell_end
                yield Event(name)


def _named(item: Any) -> tuple[str, Any]:
    return (item, None) if isinstance(item, str) else next(iter(item.items()))


def _without_unused_definitions(markdown: str, events: list[Event]) -> str:
    source = markdown.encode()
    linked = {value.url for name, value in events if name == "Link"}
    definitions = pyromark.reference_definitions(markdown, options=_OPTIONS).values()
    used = {source.find(b"]:", each["span"]["start"]) for each in definitions if each["dest"] in linked}
    return re.sub(rb"\]:", lambda at: at[0] if at.start() in used else _NO_DEFINITION.encode(), source).decode()


def _restored(value: Any) -> Any:
    if isinstance(value, Link):
        return Link(*map(_restored, value))
    return value.replace("\ufdd0", "") if isinstance(value, str) else value
