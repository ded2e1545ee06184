"""What a platform's buttons hold and say."""

from urllib.parse import urlsplit

from engine.messages import Choice

NO_WORDS = "…"
"""Stands above buttons that need a text of their own, in any language."""

_OURS = "stellwerk:"


def value_of(choice: Choice) -> str:
    return _OURS + choice.id


def choice_in(value: object) -> str | None:
    """The id in one of our buttons. Other apps and the platform's staff may send buttons too."""
    return value.removeprefix(_OURS) if isinstance(value, str) and value.startswith(_OURS) else None


def link_label(link: str) -> str:
    """The link's host, which needs no translation, and tells where the button leads."""
    return urlsplit(link).hostname or link


def pressed_label(label: str) -> str:
    return f"✓ {label}"
