"""Finds payment card numbers in text, however they are spaced."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

_SHORTEST, _LONGEST = 13, 19
_LONGEST_PHONE_NUMBER = 15
_LONGEST_GROUP = 6

_GAP = r"(?:%20|,(?=\s)|[\s\-./_+\u00ad\u00b7\u200b-\u200f\u2010-\u2015\u2022\u2060\u2212\u30fc\ufeff\uff0d]){1,8}+"
_RUN = re.compile(rf"\d(?:(?:{_GAP})?+\d){{{_SHORTEST - 1},}}+")
_GAPS = re.compile(f"({_GAP})")
_ISSUED = re.compile(
    r"""4([^39]\d{11}|\d{15}|\d{18})                        # Visa. 43 and 49 begin phone numbers of 13 digits
    | (5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}                                           # American Express
    | (30[0-5]\d|3095|3[689]\d\d)(\d{10}|\d{12})            # Diners Club
    | 35(2[89]|[3-8]\d)\d{12,15}                            # JCB
    | (6011|64[4-9]\d|6[25]\d\d|220[0-4])\d{12,15}          # Discover, UnionPay, Mir
    | (5018|5020|5038|5893|6304|6759|676[1-3]|6767)\d{9,15} # Maestro
    | (60\d\d|8[12]\d\d|50[6-9]\d|636[23]|9792)\d{12}       # RuPay, Elo, Verve, Troy
    """,
    re.VERBOSE,
)
_DOUBLED = str.maketrans("0123456789", "0246813579")
_COUNTRY = re.compile(r"(?<![A-Za-z])[A-Za-z]{2}\Z")


def find(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the last four digits of each. They come by their starts, and may overlap."""
    for run in _RUN.finditer(text):
        pieces = _GAPS.split(run[0])
        places = list(accumulate(map(len, pieces), initial=run.start()))
        groups = [each if each.isascii() else "".join(str(int(digit)) for digit in each) for each in pieces[::2]]
        gaps = [each.strip() for each in pieces[1::2]]
        before = text[max(run.start() - 3, 0) : run.start()]
        for first in range(_groups_of_an_iban(before, groups), len(groups)):
            for last, digits in _candidates(groups, gaps, first):
                is_phone = not first and before.endswith("+") and len(digits) <= _LONGEST_PHONE_NUMBER
                if _is_card(digits) and not is_phone:
                    yield places[2 * first], places[2 * last + 1], digits[-4:]


def _candidates(groups: Sequence[str], gaps: Sequence[str], first: int) -> Iterator[tuple[int, str]]:
    """What may be one number that begins with this group, each with its last group.

    Every tenth row of digits passes Luhn's check. So short groups count only at an end of the run, with gaps that are
    all alike, and with no long group among them, which leaves most dates, prices, order numbers and lists alone.
    """
    if len(groups[first]) < 4 and 0 < first < len(groups) - _LONGEST:
        return
    digits, is_as_printed = "", True
    for last in range(first, len(groups)):
        digits += groups[last]
        if len(digits) > _LONGEST:
            return
        if len(digits) >= _SHORTEST and (between := gaps[first:last]) != ["."]:
            is_at_an_end = first == 0 or last == len(groups) - 1
            is_even = len(set(between)) == 1 and max(map(len, groups[first : last + 1])) <= _LONGEST_GROUP
            if is_as_printed or (is_at_an_end and is_even):
                yield last, digits
        is_as_printed &= len(groups[last]) >= 4


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits) or _sum(digits[::-2] + digits[-2::-2].translate(_DOUBLED)) % 10:
        return False
    is_barcode = len(digits) == 13 and (_sum(digits[::2]) + 3 * _sum(digits[1::2])) % 10 == 0
    return not is_barcode


def _sum(digits: str) -> int:
    return sum(digits.encode()) - ord("0") * len(digits)


def _groups_of_an_iban(before: str, groups: Sequence[str]) -> int:
    """How many of the first groups make an IBAN with the letters before them. A part of one may look like a card."""
    if not (country := _COUNTRY.search(before)):
        return 0
    letters = "".join(str(int(letter, 36)) for letter in country[0])
    for count, digits in enumerate(accumulate(groups[:9]), 1):
        if len(groups[0]) == 2 and 18 <= len(digits) <= 32 and int(digits[2:] + letters + digits[:2]) % 97 == 1:
            return count
    return 0
