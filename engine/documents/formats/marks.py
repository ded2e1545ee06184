"""How plain text shows what a page shows by position, stroke or symbol. All formats write it alike."""

import re
from collections.abc import Iterable

from mammoth.docx.dingbats import dingbats

from engine.documents.jobs import Passage

PAGE_NUMBER = "\ufdd0"
"""Stands for a page's number until `without_page_numbers` removes it. Unicode keeps this code for such use."""

_PAGE_NUMBERS = re.compile(
    rf"(\b(page|seite|p[aá]gina|strona|sida|side|стр\.?) ?)?{PAGE_NUMBER}( ?(\w{{1,3}}|/) ?{PAGE_NUMBER})?", re.I
)
_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|o|a|[®™℠°*†‡]+")
_LENGTH = re.compile(r"(?<![^\W\d])([kcdm]?m|ft|in|yd)$")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_BOXES = str.maketrans("🞏🞎❑❒◻⌧🗷🗵🗹🗶🗴", "☐☐☐☐☐☒☒☒☑✗✗")
_NO_DESCRIPTION = re.compile(
    r"automatically generated|AI-generated|automatisch generiert|KI-generiert|\.(png|jpe?g|gif|svg|webp|[ew]mf)$", re.I
)


def raised(text: str, before: str = "") -> str:
    """ "$6^99" and "10^3", but "m²" and "1st". Search folds "⁹⁹" into "99", which would join it to the number."""
    if text in ("2", "3") and _LENGTH.search(before[-4:]):
        return "²" if text == "2" else "³"
    is_ending = _ENDING.fullmatch(text) and (before[-1:].isdigit() or not text.isalpha())
    return text if is_ending or not text else f"^{grouped(text)}"


def lowered(text: str, before: str = "") -> str:
    if text.isdigit() and not before[-1:].isdigit():
        return text.translate(_LOWERED)
    return text and f"_{grouped(text)}"


def grouped(text: str) -> str:
    return text if re.fullmatch(r"-?\w+|.|\[[^\[\]]*\]|\([^()]*\)", text) else f"({text})"


def struck(text: str) -> str:
    return f"~~{text}~~"


def box(ticked: bool) -> str:
    return "☒" if ticked else "☐"


def footnote(text: str) -> str:
    """It stands where it is referred to, so that a passage never has the claim without its small print."""
    return f" [Footnote: {text}]"


def symbols(text: str, font: str) -> str:
    """What the letters look like in a font such as Wingdings, where "ü" is a tick."""
    if (font, 0x21) not in dingbats:
        return text
    codes = (ord(letter) - 0xF000 if "\uf000" <= letter <= "\uf0ff" else ord(letter) for letter in text)
    return usual_boxes("".join(chr(dingbats.get((font, code), code)) for code in codes))


def usual_boxes(text: str) -> str:
    return text if text.isascii() else text.translate(_BOXES)


def bullet(sign: str) -> str:
    """A bullet says something only if it is a tick, a cross or a box."""
    return sign if sign in tuple("☐☑☒✓✔✗✘") else ""


def description(text: str) -> str:
    """A picture's alternative text, unless it is a file's name or Office's own guess."""
    return "" if _NO_DESCRIPTION.search(text) else " ".join(text.split())


def numeral(number: int, style: str) -> str:
    """The style is the first numeral of its kind: 1, 01, a, A, i or I."""
    if style in ("a", "A") and 0 < number < 1000:
        return chr(ord(style) + (number - 1) % 26) * ((number - 1) // 26 + 1)
    if style in ("i", "I") and 0 < number < 4000:
        roman = "m" * (number // 1000)
        for digit, signs in zip(f"{number % 1000:03}", ("cdm", "xlc", "ivx"), strict=True):
            shape = ("", "0", "00", "000", "01", "1", "10", "100", "1000", "02")[int(digit)]
            roman += "".join(signs[int(place)] for place in shape)
        return roman.upper() if style == "I" else roman
    return f"{number:02}" if style == "01" else str(number)


def margin_section(paragraphs: Iterable[str]) -> Passage:
    """Headers and footers, each paragraph once and without page numbers."""
    lines = ((_PAGE_NUMBERS.sub("", each) if PAGE_NUMBER in each else each).strip(" -–—|·") for each in paragraphs)
    return Passage("Header and footer", "\n\n".join(dict.fromkeys(each for each in lines if re.search(r"\w", each))))
