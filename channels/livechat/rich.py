"""Cards and choices as rich messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from channels.contract import Json
from channels.kit import buttons
from channels.livechat import plain
from engine.messages import Card, Choice, parts_as_text

LONGEST_QUESTION = 200
"""LiveChat names no limit for a title, so only a short line becomes one."""


@dataclass(frozen=True)
class Rich:
    template: str
    elements: list[Json]
    text: str
    """Is sent in its place if LiveChat refuses it."""


Part = str | Rich


def arrange(texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
    """Quick replies need a title. Where they follow the text, its last line becomes that."""
    parts = [*texts, *([_cards(cards)] if cards else [])]
    if not choices:
        return parts
    title = buttons.NO_WORDS
    if parts and isinstance(last := parts[-1], str):
        before, _, line = last.rpartition("\n")
        if len(line) <= LONGEST_QUESTION:
            title, parts[-1:] = line, [before.rstrip()] if before.strip() else []
    replies = [_button("message", each.label, each.label, buttons.value_of(each)) for each in choices]
    as_text = "\n".join([title, *(f"• {each.label}" for each in choices)])
    return [*parts, Rich("quick_replies", [{"title": title, "buttons": replies}], as_text)]


def _cards(cards: Sequence[Card]) -> Rich:
    return Rich("cards", list(map(_card, cards)), "\n".join(plain.render(parts_as_text.of_cards(cards))))


def _card(card: Card) -> Json:
    element: Json = {"title": card.title}
    if card.text:
        element["subtitle"] = card.text
    if card.image:
        element["image"] = {"url": card.image}
    if card.link:
        element["buttons"] = [_button("url", buttons.link_label(card.link), card.link, "link")]
    return element


def _button(kind: str, text: str, value: str, postback: str) -> Json:
    return {"type": kind, "text": text, "value": value, "postback_id": postback, "user_ids": []}
