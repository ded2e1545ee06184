"""A help desk takes Markdown, but first runs it as a Liquid template, which could print a contact's data."""

import re

from channels.splitting import split_markdown

JOINER = "\u2060"
"""Invisible, and keeps a brace from opening a tag."""

_CODE = re.compile(r"(`.*?`)", re.DOTALL)
_OPENING = re.compile(r"\{(?=[{%]|\Z)")


def render(markdown: str, limit: int) -> list[str]:
    return [_defused(part) for part in split_markdown(markdown, limit, _most_after_defusing)]


def _most_after_defusing(text: str) -> int:
    return len(text) + text.count("{")


def _defused(text: str) -> str:
    """Chatwoot wraps what stands between two backticks in `{% raw %}`, so code stays fit to be copied."""
    if "{" not in text:
        return text
    pieces = _CODE.split(text)
    return "".join(
        piece if place % 2 and "endraw" not in piece else _OPENING.sub("{" + JOINER, piece)
        for place, piece in enumerate(pieces)
    )
