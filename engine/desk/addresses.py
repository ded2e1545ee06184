"""Finding email addresses and phone numbers in a message. It needs no model, since that may be what is missing."""

import re

from msgspec import Struct

_MOST = 3

_EMAIL = r"(?<![\w.%+'-])\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b"
# Only with a country code or a leading zero, since most other numbers are orders or amounts.
_PHONE = r"(?<![\w#/.-])(?<!\d )\(?[+0]\d(?:[ ()/-]{0,2}\d){7,14}(?![\w-])"
_ADDRESS = re.compile(f"{_EMAIL}|{_PHONE}")
_LONGEST_LEAD = 50
# The words before a number that make it a phone's: "call me on", "my number is", "meine Nummer lautet".
_PHONE_LEAD = re.compile(
    r"\b(?:call|(?:tele)?phone|tel|mobile?|cell|whatsapp|reach|text me|my(?: new| real)? number"
    r"|(?:telefon|handy|mobil|ruf)(?:nummer)?|(?:an|zurück)?rufen|erreich\w+|meine(?: neue)? nummer)\b"
    r"(?:\W+(?:me|us|back|please|on|at|under|is|s|number|no|sie|mich|uns|bitte|an|zurück|unter|ist|lautet))*\W*$",
    re.IGNORECASE,
)


class Found(Struct, frozen=True):
    text: str
    """The addresses, with commas between them."""
    is_all: bool
    """The message has no other word."""
    is_sure: bool
    """False for digits that stand alone, and may as well be an order's number."""


def find(message: str) -> Found | None:
    if not (matches := list(_ADDRESS.finditer(message))):
        return None
    is_all = not re.search(r"\w", _ADDRESS.sub("", message))
    sure = [match[0] for match in matches if _is_sure(match, is_all)]
    if not (sure or is_all):
        return None
    return Found(", ".join(list(dict.fromkeys(sure or [match[0] for match in matches]))[:_MOST]), is_all, bool(sure))


def is_unmistakable(address: str) -> bool:
    return "@" in address or "+" in address


def _is_sure(match: re.Match[str], is_all: bool) -> bool:
    lead = match.string[max(match.start() - _LONGEST_LEAD, 0) : match.start()]
    return is_unmistakable(match[0]) or (is_all and " " in match[0]) or bool(_PHONE_LEAD.search(lead))
