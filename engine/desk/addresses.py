"""Finding email addresses and phone numbers in a message. It needs no model, since that may be what is missing."""

import re

from msgspec import Struct

_MOST = 3

_EMAIL = r"(?<![\w.%+'-])\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b"
# Only with a country code or a leading zero, since most other numbers are orders or amounts.
_PHONE = r"(?<![\w#/.-])(?<!\d )\(?[+0]\d(?:[ ()/-]{0,2}\d){7,14}(?![\w-])"
_ADDRESS = re.compile(f"{_EMAIL}|{_PHONE}")
_AND = re.compile(r"\W{0,3}(?:or|and|oder|und)?\W{0,3}", re.IGNORECASE)
_LONGEST_LEAD = 50
# The words before a number that make it a phone's: "call me on", "my number is", "meine Nummer lautet".
_PHONE_LEAD = re.compile(
    r"\b(?:call|(?:tele)?phone|tel|mobile?|cell|whatsapp|reach|text me|my(?: new| real)? number"
    r"|(?:telefon|handy|mobil|ruf)(?:nummer)?|(?:an|zurück)?rufen|erreich\w+|meine(?: neue)? nummer)\b"
    r"(?:\W+(?:me|us|back|please|on|at|under|is|s|number|no|sie|mich|uns|bitte|an|zurück|unter|ist|lautet))*\W*$",
    re.IGNORECASE,
)
# The words before an address that make it the writer's own: "write to me at", "my email is", "Sorry, it's".
_OWN_LEAD = re.compile(
    r"(?:\b(?:(?:e-?mail|write(?: to)?|contact|reach|answer|reply to) (?:me|us)|(?:schreib|antwort)\w* (?:sie )?mir"
    r"|(?:my|our|meine|unsere)(?: \w+)? (?:e-?mail|mail|address|adresse))|^(?=\W*\w))"
    r"(?:\W*\b(?:sorry|no|oops|actually|please|better|rather|instead|use|write|reply|e-?mail|address|it|is|s|to|on|at"
    r"|nein|bitte|lieber|besser|adresse|es|ist|lautet|an|unter)\b)*\W*$",
    re.IGNORECASE,
)


class Found(Struct, frozen=True):
    text: str
    """The addresses, with commas between them."""
    is_all: bool
    """The message has no other word."""
    is_sure: bool
    """False for digits that stand alone, and may as well be an order's number."""
    is_offered: bool
    """False for one that a sentence only mentions, and that may be anybody's."""


def find(message: str) -> Found | None:
    if not (matches := list(_ADDRESS.finditer(message))):
        return None
    is_all = not re.search(r"\w", _ADDRESS.sub("", message))
    sure = [match[0] for match in matches if _is_sure(match, is_all)]
    if not (sure or is_all):
        return None
    offered = sure if is_all else _offered(matches)
    best = dict.fromkeys(offered or sure or [match[0] for match in matches])
    return Found(", ".join(list(best)[:_MOST]), is_all, bool(sure), bool(offered))


def is_unmistakable(address: str) -> bool:
    return "@" in address or "+" in address


def _is_sure(match: re.Match[str], is_all: bool) -> bool:
    return is_unmistakable(match[0]) or (is_all and " " in match[0]) or _follows(_PHONE_LEAD, match)


def _offered(matches: list[re.Match[str]]) -> list[str]:
    """The first one that the writer calls their own, and those after it in the same list."""
    found: list[re.Match[str]] = []
    for match in matches:
        is_listed = found and _AND.fullmatch(match.string, found[-1].end(), match.start())
        is_own = is_unmistakable(match[0]) and _follows(_OWN_LEAD, match)
        if is_listed or is_own or _follows(_PHONE_LEAD, match):
            found.append(match)
    return [match[0] for match in found]


def _follows(lead: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(lead.search(match.string, max(match.start() - _LONGEST_LEAD, 0), match.start()))
