"""Cards and choices as blocks. Each is a message of its own, so the text before them is streamed like any other."""

from collections.abc import Sequence
from dataclasses import dataclass

from channels.contract import Json
from channels.kit import buttons
from channels.slack.previews import defuse
from channels.slack.render import render
from engine.messages import Card, Choice, parts_as_text
from engine.messages.parts_as_text import literal

LONGEST_LABEL = 75


@dataclass(frozen=True)
class Blocks:
    blocks: list[Json]
    text: str
    """For notifications, and in place of blocks that Slack refuses."""


Part = str | Blocks


def arrange(texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
    return [*texts, *_cards(cards), *([_choices(choices)] if choices else [])]


def mrkdwn(text: str) -> str:
    """Plain text, in which Slack finds neither styles nor pings."""
    return "".join(render(literal(text)))


def _cards(cards: Sequence[Card]) -> Sequence[Part]:
    """Cards whose text would not fit one message are sent as that text."""
    as_text = render(parts_as_text.of_cards(cards))
    if len(as_text) != 1:
        return as_text
    elements = [_card(card) for card in cards]
    return [Blocks(elements if len(elements) == 1 else [{"type": "carousel", "elements": elements}], as_text[0])]


def _card(card: Card) -> Json:
    block: Json = {"type": "card", "title": _text(card.title)}
    if card.text:
        block["body"] = _text(card.text)
    if card.image:
        block["hero_image"] = {"type": "image", "image_url": card.image, "alt_text": defuse(card.title)}
    if card.link:
        block["actions"] = [_button(buttons.link_label(card.link), url=card.link)]
    return block


def _choices(choices: Sequence[Choice]) -> Blocks:
    elements = [_button(each.label, action_id=buttons.value_of(each)) for each in choices]
    return Blocks([{"type": "actions", "elements": elements}], " / ".join(mrkdwn(each.label) for each in choices))


def _text(text: str) -> Json:
    return {"type": "mrkdwn", "text": mrkdwn(text), "verbatim": True}


def _button(label: str, **fields: str) -> Json:
    text = {"type": "plain_text", "text": defuse(label)[:LONGEST_LABEL], "emoji": False}
    return {"type": "button", "text": text, **fields}
