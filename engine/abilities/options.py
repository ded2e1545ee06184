"""Choices and cards. The call that shows them ends the turn, so they cost no further request to the model."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from engine.agents import Draft, Freezer, option_settings
from engine.base.text import storable
from engine.messages import Card, Presentation, parts
from engine.sessions import Work
from engine.tools import Result, Tool
from engine.tools.toolbox import MOST_CHOSEN_TOOLS, not_run
from engine.turns import Ability, Offer

SHOW = "show_options"

_PURPOSE = (
    "End your reply with choices that the person can press, or with cards for things such as products. "
    "Call it last: you write nothing after it. A pressed choice comes back as the person's message."
)


def _text(longest: int, description: str = "") -> dict[str, Any]:
    return {"type": "string", "minLength": 1, "maxLength": longest} | (
        {"description": description} if description else {}
    )


_CARD = {
    "type": "object",
    "properties": {
        "title": _text(parts.LONGEST_TITLE),
        "text": _text(parts.LONGEST_CARD_TEXT),
        "image": _text(2000, "A picture's URL, exactly as a document or tool gave it."),
        "link": _text(2000, "A page's URL, exactly as a document or tool gave it."),
    },
    "required": ["title"],
    "additionalProperties": False,
}
_PARAMETERS = {
    "type": "object",
    "properties": {
        "text": _text(1000, "The question or sentence above them. Do not write it yourself as well."),
        "choices": {"type": "array", "items": _text(parts.LONGEST_LABEL), "maxItems": parts.MOST_CHOICES},
        "cards": {"type": "array", "items": _CARD, "maxItems": parts.MOST_CARDS},
    },
    "required": ["text"],
    "additionalProperties": False,
}


class Options(Ability):
    name = "options"
    tool_names = (SHOW,)

    def is_on(self, draft: Draft) -> bool:
        return draft.options is not None

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        if draft.options and sum(map(len, [*draft.http_tools.values(), *draft.tools.values()])) == MOST_CHOSEN_TOOLS:
            freezer.problems.append(f"options: it takes the place of one of the agent's {MOST_CHOSEN_TOOLS} tools")

    async def offer(self, work: Work) -> Offer:
        settings = work.snapshot.draft.options
        assert settings
        return Offer(tools=[Tool(SHOW, _PURPOSE, _PARAMETERS, partial(_show, settings.picture_hosts), True, pure=True)])


async def _show(picture_hosts: list[str], arguments: dict[str, Any]) -> Result:
    labels = {label.casefold(): label for label in map(_one_line, arguments.get("choices", ())) if label}
    cards = tuple(card for each in arguments.get("cards", ()) if (card := _card(each, picture_hosts)).title)
    if not ((text := storable(arguments["text"]).strip()) and (labels or cards)):
        return not_run("Give a text, and choices or cards.")
    return Result("Shown to the person.", presents=Presentation(text, tuple(labels.values()), cards))


def _card(given: dict[str, str], picture_hosts: list[str]) -> Card:
    image, link = given.get("image", ""), given.get("link", "")
    is_allowed = option_settings.is_among(_host(image), picture_hosts)
    title, text = _one_line(given["title"]), _one_line(given.get("text", ""))
    return Card(title, text, image if is_allowed else None, link if _host(link) else None)


def _host(url: str) -> str:
    """Empty for anything but a plain web address, which browsers and platforms all read alike."""
    try:
        split = urlsplit(url)
        is_plain = url.isprintable() and not {" ", "\\"} & {*url} and "@" not in split.netloc and split.port != 0
    except ValueError:
        return ""
    return split.hostname or "" if is_plain and split.scheme in ("https", "http") else ""


def _one_line(text: str) -> str:
    return " ".join(storable(text).split())
