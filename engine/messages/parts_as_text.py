"""Parts as readable Markdown, wherever they cannot be shown as such."""

import re
from collections.abc import Sequence

from engine.messages.parts import Card, Choice, Parts
from engine.messages.types import Reply

_MARKUP = re.compile(r"[\\`*\[\]<>&~|#]|(?<![^\W_])_|_(?![^\W_])|://|www\.|^[-+=]\s|^\d+[.)]\s")
_BARE_NAME = re.compile(r"(?<!\S)(?![\w.+-]++@[\w.-]++(?!\S))\S*?\w\.[^\W\d_]{2}")
"""Such as `shop.example/pay`, which platforms turn into a link. A plain email address is none."""
_NUMBERED = re.compile(r"^ {0,3}\d+([.)])(?:\s|$)", re.MULTILINE)
_ENDS_A_LINK = re.compile(r"[\s()<>\\]")


def literal(text: str) -> str:
    """Markdown that shows this text on one line, as it is. What could be markup or a link is set as code."""
    text = "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
    if not (_MARKUP.search(text) or _BARE_NAME.search(text)):
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def link_target(url: str) -> str:
    """The URL in a form that cannot end a Markdown link early."""
    return _ENDS_A_LINK.sub(lambda odd: "".join(f"%{byte:02X}" for byte in odd[0].encode()), url)


def of_choices(choices: Sequence[Choice], mark: str = ".") -> str:
    """Numbered from 1. The person may type the number."""
    return "\n".join(f"{number}{mark} {literal(choice.label)}" for number, choice in enumerate(choices, 1))


def of_cards(cards: Sequence[Card]) -> str:
    def lines(card: Card) -> list[str]:
        return [f"**{literal(card.title)}**", literal(card.text), f"<{link_target(card.link)}>" if card.link else ""]

    return "\n\n".join("\n".join(filter(None, lines(card))) for card in cards)


def after(text: str, cards: Sequence[Card] = (), choices: Sequence[Choice] = ()) -> str:
    """The text, followed by these parts."""
    # After a list with the same mark, Markdown would count on, and show other numbers than those that press.
    mark = ")" if choices and _NUMBERED.findall(text)[-1:] == ["."] else "."
    return "\n\n".join(filter(None, (text, of_cards(cards), of_choices(choices, mark))))


def of_reply(reply: Reply) -> str:
    return after(reply.text, reply.cards, reply.choices)


def of_stored(text: str, parts: Parts | None) -> str:
    return after(text, parts.cards, parts.choices) if parts else text
