"""Cutting a reply into messages that Telegram takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from channels.contract import Json
from channels.kit import buttons
from channels.splitting import cut
from channels.telegram.styled_text import Span, styled
from engine.messages import Card, Choice, parts_as_text

MOST_UNITS = 4096
MOST_CAPTION_UNITS = 1024
MOST_ENTITIES = 90
"""Telegram ignores all after about the hundredth, and adds some of its own."""
MOST_URL_BYTES = 5000
"""Text and link targets together are refused near 9,500."""

_VISIBLE = re.compile(r"[^\s\x00-\x1f\u200b-\u200f\u202a-\u202e\u2060-\u2069\u2800\u3164\ufeff]")
_DETAILS = {"text_link": "url", "pre": "language"}


@dataclass(frozen=True)
class Part:
    text: str
    entities: list[Json]
    picture: str | None = None
    """The URL of a photo, whose caption the text is."""
    keyboard: Json | None = None

    def plain(self) -> "Part":
        """The part without formatting. The targets of links follow the text, as far as they fit."""
        text = self.text
        for url in dict.fromkeys(entity["url"] for entity in self.entities if "url" in entity):
            if url not in text and units(longer := f"{text}\n{url}") <= MOST_UNITS:
                text = longer
        return Part(text, [])


def units(text: str) -> int:
    """The length in UTF-16, as Telegram counts."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def render(markdown: str) -> list[Part]:
    """A text that is all markup, such as "#", is sent as it stands."""
    return list(_split(*styled(markdown))) or list(_split(markdown, []))


def arrange(texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
    """Each card is a message. The choices hang below the last message."""
    parts = [*texts, *(part for card in cards for part in _card(card))] or render(buttons.NO_WORDS)
    if choices:
        parts[-1] = replace(parts[-1], keyboard=keyboard({buttons.value_of(each): each.label for each in choices}))
    return parts


def keyboard(labels: dict[str, str]) -> Json:
    """Takes the labels by their data. Each button has a row of its own, in which a long label stays readable."""
    return {"inline_keyboard": [[{"text": label, "callback_data": data}] for data, label in labels.items()]}


def _card(card: Card) -> list[Part]:
    first, *rest = render(parts_as_text.of_cards([card]))
    return [replace(first, picture=card.image if units(first.text) <= MOST_CAPTION_UNITS else None), *rest]


def _split(text: str, spans: list[Span]) -> Iterator[Part]:
    start = taken = 0
    carried: list[Span] = []
    while start < len(text):
        candidates = carried + spans[taken : taken + MOST_ENTITIES + 1]
        furthest = _furthest(text, start, candidates)
        end = start + cut(text[start : furthest + 1], furthest - start)
        inside = [span for span in candidates if span.start < end]
        taken += len(inside) - len(carried)
        carried = [span for span in inside if span.end > end]
        piece = text[start:end].lstrip("\n")
        if _VISIBLE.search(piece):
            yield _part(piece.rstrip(), end - len(piece), inside)
        start = end


def _furthest(text: str, start: int, spans: list[Span]) -> int:
    """Where the part must end at the latest."""
    window = text[start : start + MOST_UNITS].encode("utf-16-le")[: 2 * MOST_UNITS]
    end = start + len(window.decode("utf-16-le", "ignore"))
    url_bytes = 0
    for number, span in enumerate(spans):
        url_bytes += len((span.detail or "").encode())
        if (number >= MOST_ENTITIES or url_bytes > MOST_URL_BYTES) and span.start > start:
            return min(end, span.start)
    return end


def _part(text: str, start: int, spans: list[Span]) -> Part:
    entities: list[Json] = []
    for span in spans:
        first, last = max(span.start - start, 0), max(span.end - start, 0)
        if text[first:last].strip():
            detail = {_DETAILS[span.type]: span.detail} if span.detail else {}
            place = {"offset": units(text[:first]), "length": units(text[first:last])}
            entities.append({"type": span.type, **place, **detail})
    return Part(text, entities)
