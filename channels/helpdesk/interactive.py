"""Cards and choices as Chatwoot's own widget shows them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from channels.contract import Json
from channels.helpdesk import markdown
from channels.kit import buttons
from engine.messages import Card, Choice, parts_as_text


@dataclass(frozen=True)
class Part:
    content: str
    content_type: str | None = None
    items: list[Json] = field(default_factory=list)


def arrange(texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice], limit: int) -> list[Part]:
    """The choices join the last text, unless cards stand between."""
    parts = [*texts, *_cards(cards, limit)]
    if not choices:
        return parts
    question = parts.pop().content if parts and not parts[-1].items else buttons.NO_WORDS
    items = [{"title": each.label, "value": buttons.value_of(each)} for each in choices]
    return [*parts, Part(question, "input_select", items)]


def _cards(cards: Sequence[Card], limit: int) -> list[Part]:
    """Chatwoot refuses a card without an action, so one without a link makes all of them text."""
    as_text = markdown.render(parts_as_text.of_cards(cards), limit)
    items = [_card(card, card.link) for card in cards if card.link]
    return [Part(as_text[0], "cards", items)] if cards and len(items) == len(cards) else list(map(Part, as_text))


def _card(card: Card, link: str) -> Json:
    action = {"type": "link", "text": buttons.link_label(link), "uri": link}
    picture = {"media_url": card.image} if card.image else {}
    return {"title": card.title, "description": card.text, **picture, "actions": [action]}
